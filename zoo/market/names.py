"""What the usual column names mean."""

import re

# Within a role, earlier names win: a settlement is a better close than a last trade.
_NAMES = {
    "date": "date, trade date, trading date, trading day, dates, day, business date, as of date, "
    "as of, observation date, exchange date, gas day, datetime, date time, timestamp, time, "
    "period, month, week ending, datum, fecha, data, dt, dato, tarih, дата, 日期, 交易日期, 日付, "
    "日付け, 날짜",
    "close": "settle, settlement, official close, abrechnungspreis, 结算价, 结算, close, closing, "
    "close last, last, latest, last trade, trdprc 1, price, adj close, adjusted close, value, mid, "
    "schluss, schlusskurs, zuletzt, letzter, dernier, clôture, cloture, último, ultimo, cierre, "
    "chiusura, fechamento, laatste, slot, slotkoers, senaste, zamknięcie, zamkniecie, ostatnio, "
    "şimdi, kapanış, цена, закрытие, 收盘, 收盘价, 收盤, 收市, 終値, 종가",
    "open": "open, opening, eröffnung, eröffnungskurs, eroeffnung, eröffn, erster, ouverture, ouv, "
    "apertura, abertura, öppen, öppning, otwarcie, açılış, откр, открытие, 开盘, 开盘价, 開盤, "
    "開市, 始値, 시가",
    "high": "high, hoch, höchstkurs, tageshoch, plus haut, haut, máximo, maximo, máxima, massimo, "
    "hoog, högst, högsta, najwyższy, najwyzszy, max, yüksek, макс, максимум, 高, 最高, 最高价, "
    "高値, 고가",
    "low": "low, tief, tiefstkurs, tagestief, plus bas, bas, mínimo, minimo, mínima, laag, lägst, "
    "lägsta, najniższy, najnizszy, min, düşük, мин, минимум, 低, 最低, 最低价, 安値, 저가",
    "volume": "volume, vol, total volume, traded volume, stücke, stuecke, volumen, volumi, volym, "
    "wolumen, wol, hac, hacim, объём, объем, 交易量, 成交量, 出来高, 거래량",
    "previous_close": "previous close, prev close, prior close, previous settle, prev settle, "
    "prior settle, previous settlement, prev settlement, prior settlement, previous, prev",
    "contract": "contract, contract month, contract code, contract name, delivery month, "
    "delivery period, expiry, expiry date, expiration, expiration date, maturity",
    "asset": "asset, symbol, ticker, commodity, product, instrument, security, ric, market, hub, "
    "series, name, variable",
    "published": "published, publication, publication date, published date, date published, "
    "published at, published on, publish date, release, release date, released",
    "other": "change, chg, net change, pct change, change pct, percent change, var, return, "
    "open interest, open int, openint, oi, prev day open interest, trades, dividends, "
    "stock splits, umsatz, variation, zmiana, fark, изм, 涨跌幅, 涨跌, 持仓量, 変化率, 변동",
    "counter": "index, id, no, nr, s no, sr no, sl no, lfd nr, row, 序号, unnamed 0, year, "
    "quarter, week, weekday, hour",
}
_MEANINGS = {
    name.casefold(): (role, rank)
    for role, names in _NAMES.items()
    for rank, name in enumerate(names.split(", "))
}
BAR_ROLES = ("open", "high", "low", "close", "volume", "previous_close", "contract")
_NOT_THE_TRADING_DATE = re.compile(
    r"publi|releas|expir|matur|deliver|contract|updat|modif|creat|download|last|settle|notice",
    re.IGNORECASE,
)
_ORDINALS = {"front": 1, "first": 1, "prompt": 1, "second": 2, "third": 3, "fourth": 4}
_NEARBY_NUMBER = re.compile(r"(?:contract|month|nearby|\b[mq]|c) ?(\d\d?)\b|(\d\d?)(?= .*comdty)")


def words(name: str) -> str:
    """Reduces a name to lower-case words, without units in brackets.

    >>> words("PX_LAST"), words("AdjClose (EUR/MWh)")
    ('px last', 'adj close')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", re.sub(r"\(.*?\)|\[.*?\]", " ", name[:200]))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def meaning(name: str) -> tuple[str, int]:
    """Returns a column's role and its rank within that role; the role is "" if it is unknown."""
    text = re.sub(r"^px | (usd|eur|gbp)\b.*", "", words(name))
    text = re.sub(r" price$|^price ", "", text)
    return ("counter", 0) if name.strip() == "#" else _MEANINGS.get(text, ("", 0))


def role(name: str) -> str:
    return meaning(name)[0]


def split_field(name: str) -> tuple[str, str]:
    """Parts a name into an asset and a field of its candles; both are "" if it has no field.

    >>> split_field("NG.Adj Close"), split_field("open_gas"), split_field("coal")
    (('NG', 'Adj Close'), ('gas', 'open'), ('', ''))
    """
    cuts = [(name[: cut.start()], name[cut.end() :]) for cut in re.finditer(r"[ ._:]+", name[:200])]
    for asset, field in [*cuts, *((tail, head) for head, tail in reversed(cuts))]:
        if asset and role(field) in (*BAR_ROLES, "other"):
            return asset, field
    return "", ""


def is_side_date(name: str) -> bool:
    """Says whether a column of dates is about something else than the day of the quote."""
    return bool(_NOT_THE_TRADING_DATE.search(name))


def nearby(name: str) -> tuple[str, int] | None:
    """Returns the curve that a column belongs to and its place on it, 1 being the front.

    >>> nearby("second"), nearby("TTF M+1"), nearby("asset 2")
    (('#', 2), ('ttf #', 1), None)
    """
    text = words(name)
    if found := re.search(rf"\b({'|'.join(_ORDINALS)})\b", text):
        place = _ORDINALS[found[1]]
    elif found := _NEARBY_NUMBER.search(text):
        place = int(found[1] or found[2])
    else:
        return None
    return f"{text[: found.start()]}#{text[found.end() :]}", place


def find(name: str, names: list[str]) -> int | None:
    """Returns where a name is in a list: as written, or else in any letter case."""
    for spell in (str, lambda text: " ".join(text.casefold().split())):
        spelled = [spell(candidate) for candidate in names]
        if spell(name) in spelled:
            return spelled.index(spell(name))
    return None


def listed(names: list[str], most: int = 8) -> str:
    """Lists names for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:80]) for name in names[:most]) + more
