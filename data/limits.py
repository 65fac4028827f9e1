"""Limits on input, all well above real use."""

ID_LENGTH = 512
FIELD_LENGTH = 100_000
HISTORY_EVENTS = 10_000
CANDIDATES = 10_000
FILTER_VALUES = 100_000
CATEGORIES = 100
K = 1_000
NESTING = 32
COLUMNS = 2_000
SHEET_CELLS = 60_000_000
# A compressed file may grow to the larger of these. Real exports grow 3 to 30 times.
UNPACKED_BYTES = 64 * 2**20
EXPANSION = 200
