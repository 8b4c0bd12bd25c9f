"""The form for the amount of a bonus."""

from django import forms

from psychophysics.participation import payments


class BonusForm(forms.Form):
    amount = forms.DecimalField(
        label="Amount, in the Prolific study's currency",
        min_value=payments.CENT,
        max_value=payments.MAX_BONUS,
        decimal_places=2,
    )
    recipients = forms.ChoiceField(
        choices=[
            ("finished", "Finished participants: the full amount"),
            ("unfinished", "Participants who left: in proportion to their trials"),
        ]
    )
