"""A report's filters. They are stored in the query string, so that a URL reproduces a view."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from urllib.parse import urlencode

from django.http import HttpRequest

from psychophysics.models import Study

if TYPE_CHECKING:
    from tachisto.reports.report import Report


class FilterLink(NamedTuple):
    label: str
    is_on: bool
    href: str
    hint: str = ""


@dataclass(frozen=True)
class ReportFilters:
    strict: bool = False
    excluded: bool = False
    sem: bool = False
    hide: tuple[str, ...] = ()
    layout: str = ""
    pool_groups: bool = False

    @classmethod
    def from_request(cls, request: HttpRequest) -> Self:
        flag_names = ("strict", "excluded", "sem", "pool_groups")
        strict, excluded, sem, pool_groups = (request.GET.get(name) == "1" for name in flag_names)
        return cls(
            strict,
            excluded,
            sem,
            tuple(request.GET.getlist("hide")),
            request.GET.get("layout", ""),
            pool_groups,
        )

    def build_report(self, study: Study) -> Report:
        from tachisto.reports.report import Report

        return Report(study, self.strict, self.excluded, self.hide, pool_groups=self.pool_groups)

    def build_query_string(self, **extra_parameters: Any) -> str:
        parameters = {
            name: 1 if value is True else value for name, value in vars(self).items() if value
        }
        extra_parameters = {
            name: value for name, value in extra_parameters.items() if value is not None
        }
        return f"?{urlencode(parameters | extra_parameters, doseq=True)}"

    def list_scoring_links(self, has_groups: bool, **extra_parameters: Any) -> list[FilterLink]:
        """List the filters that change the statistics. Pooling is listed only if `has_groups`."""
        pooling_link = FilterLink(
            "Pool groups",
            self.pool_groups,
            replace(self, pool_groups=not self.pool_groups).build_query_string(**extra_parameters),
            "Analyse all participant groups as one",
        )
        return [
            FilterLink(
                "Strict scoring",
                self.strict,
                replace(self, strict=not self.strict).build_query_string(**extra_parameters),
                "Accept only the category name",
            ),
            FilterLink(
                "Include excluded participants",
                self.excluded,
                replace(self, excluded=not self.excluded).build_query_string(**extra_parameters),
                "Ignore the design's participant exclusion rules",
            ),
            *[pooling_link] * has_groups,
        ]

    def list_model_links(self, model_names: list[str], **extra_parameters: Any) -> list[FilterLink]:
        def build_toggle_query(name: str) -> str:
            return replace(self, hide=tuple(sorted({*self.hide} ^ {name}))).build_query_string(
                **extra_parameters
            )

        return [
            FilterLink(name, name not in self.hide, build_toggle_query(name))
            for name in model_names
        ]

    def list_error_bar_links(self) -> list[FilterLink]:
        return [
            FilterLink(label, sem == self.sem, replace(self, sem=sem).build_query_string())
            for label, sem in (("95% interval", False), ("SEM", True))
        ]
