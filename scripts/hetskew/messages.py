"""The log to which every part of the library reports. A job gives it its handlers."""

import logging

log = logging.getLogger("hetskew")
# The level of a line that the terminal shows, though it is no warning.
PROGRESS = logging.INFO + 5
