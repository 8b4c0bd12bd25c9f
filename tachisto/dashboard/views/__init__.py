"""One module for each study tab, and for each other page that is not a ModelAdmin."""
