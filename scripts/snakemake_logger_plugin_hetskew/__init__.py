"""The logger plugin of the `hetskew` command. It shows fewer lines; Snakemake's log has all."""

import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

_ROUTINE = {
    LogEvent.WORKFLOW_STARTED,
    LogEvent.RESOURCES_INFO,
    LogEvent.JOB_INFO,
    LogEvent.GROUP_INFO,
    LogEvent.JOB_STARTED,
    LogEvent.JOB_FINISHED,
}
_PROGRESS_LINES = 10


class LogHandler(LogHandlerBase):
    """Snakemake's `--quiet rules` would hide failed jobs too, and `progress` the table of jobs."""

    writes_to_stream, writes_to_file, needs_rulegraph = True, False, False
    has_filter = has_formatter = False  # Snakemake's own are used.

    def __post_init__(self) -> None:
        asked = self.common_settings
        self._is_brief = not (asked.dryrun or asked.verbose or asked.printshellcmds or asked.quiet)
        self._has_jobs = False
        # Imported here, since Snakemake loads every plugin at each start, used or not.
        from hetskew.terminal.display import run

        self._run, run.is_dry = run, asked.dryrun
        run.is_concluded = "all" in {str(one) for one in asked.quiet or ()}

    def _is_routine(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == LogEvent.PROGRESS:
            done, total = vars(record)["done"], max(vars(record)["total"], 1)
            return bool(done * _PROGRESS_LINES // total == (done - 1) * _PROGRESS_LINES // total)
        self._has_jobs |= event == LogEvent.RUN_INFO
        is_remark = event is None and record.levelno < logging.WARNING
        return event in _ROUTINE or (is_remark and self._has_jobs)

    def filter(self, record: logging.LogRecord) -> bool:
        """Note the start first, since Snakemake's own filter may drop it."""
        self._run.has_begun |= getattr(record, "event", None) == LogEvent.WORKFLOW_STARTED
        return bool(super().filter(record))

    def emit(self, record: logging.LogRecord) -> None:
        if not (self._is_brief and self._is_routine(record)) and (text := self.format(record)):
            stream = sys.stdout if self.common_settings.stdout else sys.stderr
            print(text, file=stream, flush=True)
