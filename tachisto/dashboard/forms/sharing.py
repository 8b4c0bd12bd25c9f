"""The form that shares a study and its rehearsals."""

from django.db import transaction

from psychophysics.admin.base import SharingForm
from psychophysics.models import Study


class StudySharingForm(SharingForm):
    row: Study

    @transaction.atomic
    def save(self) -> bool:
        super().save()
        for rehearsal in self.row.rehearsals.all():
            rehearsal.copy_permissions_from(self.row)
        return True
