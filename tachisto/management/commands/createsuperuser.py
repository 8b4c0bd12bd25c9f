from django.contrib.auth.management.commands import createsuperuser

from psychophysics.management.base import TachistoCommand


class Command(TachistoCommand, createsuperuser.Command):
    help = "Create an account that can access every study and add researchers."
