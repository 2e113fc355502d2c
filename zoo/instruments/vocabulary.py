"""How trading systems spell the columns of a book, and the words in them."""

import difflib
import unicodedata

from zoo.tables.names import words


def _spellings(**meanings: str) -> dict[str, str]:
    return {text: meaning for meaning, texts in meanings.items() for text in texts.split(", ")}


FIELDS = _spellings(
    id="id, trade id, deal id, position id, trade no, deal no, trade number, deal number",
    asset="asset, commodity, underlying, underlier, product, instrument, symbol, ticker, market, "
    "hub",
    delivery="delivery, delivery month, delivery period, contract, contract month, month, period, "
    "tenor, strip",
    type="type, kind, payoff, instrument type, product type, trade type, deal type",
    right="c p, cp, p c, call put, put call, callput, putcall, call or put, put or call, right, "
    "option type",
    strike="strike, strike price, exercise price",
    price="price, trade price, deal price, entry price",
    expiry="expiry, expiry date, expiration, expiration date, option expiry, exercise date, "
    "maturity, maturity date",
    quantity="quantity, qty, volume, position, net position, net quantity, net qty, size, units, "
    "lots, contracts, number of lots, number of contracts",
    side="side, b s, bs, buy sell, buysell, buy or sell, long short, l s, direction",
    bought="bought, quantity bought, long, buy",
    sold="sold, quantity sold, short, sell",
    multiplier="multiplier, lot size, lotsize, contract size, contract multiplier, point value",
    unit="unit, uom, unit of measure",
    implied_vol="implied vol, implied volatility, iv, vol, volatility",
    exercise="exercise, exercise style, exercise type, style, option style",
    currency="currency, ccy, curr",
    trade_date="trade date, deal date, traded",
    as_of="as of, as of date, cob, cob date, position date, report date",
    status="status, trade status",
    average="average, average so far",
    average_start="average start, averaging start, first fixing",
    normal_vol="normal vol, normal volatility",
    correlation="correlation, corr",
    weight="weight",
)
# What each leg of a spread has: `asset` is the first leg's, and `asset_2` the second's.
LEG_FIELDS, LEGS = ("asset", "delivery", "weight", "implied_vol", "currency"), ("", "_2", "_3")
FIELDS |= {
    spelling: field + leg
    for text, field in FIELDS.items()
    for number, leg in enumerate(LEGS, 1)
    for spelling in (f"{text} {number}", f"{text}{number}", f"leg {number} {text}")
    if field in LEG_FIELDS
}
SIDES = _spellings(buy="buy, b, bought, long, l, purchase", sell="sell, s, sold, short, sale")
RIGHTS = _spellings(call="call, c, calls, call option", put="put, p, puts, put option")
TYPES = RIGHTS | _spellings(
    forward="forward, forwards, fwd, future, futures, fut, f, swap",
    option="option, options, opt, vanilla",
    asian="asian, asian option, average, average price, average price option, apo",
    spread="spread, spread option, calendar spread option, cso",
)
EXERCISES = _spellings(european="european, euro, eur, eu, e", american="american, amer, am, a")
STATUSES = _spellings(live="live, open, active, confirmed, verified, validated, done, filled, new")
# Pence and cents differ from pounds and dollars by letter case alone.
_CURRENCIES = _spellings(EUR="€", GBP="£", USD="$, US$", GBX="GBp, p", USX="USc, USd, c")
# A quantity in one of these is not yet in the units that the price is for.
NOT_PRICED_UNITS = r"(?i)\b(?:lots?|contracts|[kmg]w|thousands?|millions?|000s?|per)\b|/ ?[dh]"

_TERMS = (
    "quantity, qty, volume, lots, strike, expiry, expiration, maturity, delivery, side, currency, "
    "ccy, fx, multiplier, barrier, exercise, weight, weights, leg, start, end, underlying, "
    "commodity, averaging"
)
_LABELS = (
    "id, no, nr, number, ref, reference, ticket, row, index, unnamed, version, account, book, "
    "portfolio, desk, trader, counterparty, broker, strategy, comment, comments, note, notes, "
    "remark, remarks, description, mtm, pnl, premium, fee, fees, commission, delta, gamma, vega, "
    "theta"
)
_RESULTS = ("p l", "value", "market value")


def field_of(heading: str) -> str:
    """Returns the field that a heading names, or "".

    >>> field_of("Qty (MWh)"), field_of("B/S"), field_of("Counterparty")
    ('quantity', 'side', '')
    """
    return FIELDS.get(words(heading), "")


def currency_code(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).rstrip(".")
    return _CURRENCIES.get(text, text.upper())


def is_label(heading: str) -> bool:
    """Says whether a column is known not to bear on a result, whatever it holds."""
    parts = set(words(heading).split())
    is_note = heading == "#" or words(heading).startswith("note")
    is_term = not parts.isdisjoint(_TERMS.split(", "))
    is_known = words(heading) in _RESULTS or not parts.isdisjoint(_LABELS.split(", "))
    return is_note or (is_known and not is_term)


def resembles(heading: str) -> str:
    """Returns the term of a trade that an unknown heading is close to, or "".

    >>> resembles("multipler"), resembles("Strike 2"), resembles("Location")
    ('multiplier', 'strike', '')
    """
    name, terms = words(heading), _TERMS.split(", ")
    close = difflib.get_close_matches(name, [text for text in FIELDS if len(text) > 3], 1, 0.8)
    return next(
        iter([*(FIELDS[text] for text in close), *(w for w in name.split() if w in terms)]), ""
    )
