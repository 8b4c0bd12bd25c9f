"""The processes of a running Tachisto: the web server and its workers."""

QUEUES = ("default", "gpu")
