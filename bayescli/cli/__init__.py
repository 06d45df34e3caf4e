"""The command line: options, jobs, output and exit statuses."""
