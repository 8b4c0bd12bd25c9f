"""Post forms as a browser without scripts would."""

import re

from tachisto.middleware.form_guard.parsing import find_post_forms


def read_form(response, field_name):
    """Return the default data of the form in `response` that has a control named `field_name`."""
    html = response.text
    for form in find_post_forms(html):
        content = html[form.content_offset : html.index("</form>", form.content_offset)]
        if f'name="{field_name}"' in content:
            hidden = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', content)
            return dict(hidden) | {name: field.values for name, field in form.fields.items()}
    raise AssertionError(f"No POST form has a control named {field_name}.")
