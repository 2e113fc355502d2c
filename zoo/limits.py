"""Stated limits, well above real use. Input past one is refused before any work is done."""

MAX_FILE_BYTES = 200 * 2**20
MAX_ASSETS = 64
# Of a curve model: its commodities times their months.
MAX_CONTRACTS = 480
MAX_HORIZON = 756
MAX_STEPS = 2_520
MAX_BATCH = 100_000
# Prices in one generator reply: 400 MB of float32. Larger samples are drawn in pieces.
MAX_REPLY_VALUES = 100_000_000
MAX_PATHS = 100_000_000
# Of one file or sheet.
MAX_COLUMNS = 1_024
MAX_CELLS = 20_000_000
