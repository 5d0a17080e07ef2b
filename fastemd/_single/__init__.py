"""The calls that solve or check one problem."""
