"""What the usual names in a file of prices mean."""

import re

from zoo.tables.names import Vocabulary, words

# Within a role, earlier names win: a settlement is a better close than a last trade.
_NAMES = {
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
    "other": "change, chg, net change, pct change, change pct, percent change, var, return, "
    "open interest, open int, openint, oi, prev day open interest, trades, dividends, "
    "stock splits, umsatz, variation, zmiana, fark, изм, 涨跌幅, 涨跌, 持仓量, 変化率, 변동",
}
BAR_ROLES = ("open", "high", "low", "close", "volume", "previous_close", "contract")
_FIELDS = ("open", "high", "low", "close", "volume", "previous_close", "other")
_NOISE = r"^(px )?price (?!usd|eur|gbp)|^px | (price )?(usd|eur|gbp)\b.*| price$"
VOCABULARY = Vocabulary(_NAMES, _FIELDS, _NOISE)
# A curve tells apart what all says "another contract" to one series.
_CURVE_NAMES = {
    "delivery": "delivery, delivery month, contract month, delivery period, delivery start, "
    "delivery date, liefermonat, lieferperiode",
    "year": "delivery year, contract year",
    "rank": "rank, nearby, tenor, months ahead",
    "expiry": "expiry, expiry date, expiration, expiration date, expires, last trading day, "
    "last trading date, last trade date, last trade day, last tradeable dt, ltd, maturity, "
    "maturity date",
}
OF_CURVES = Vocabulary(_NAMES | _CURVE_NAMES, _FIELDS, _NOISE)
meaning, role = VOCABULARY.meaning, VOCABULARY.role
ORDINALS = {"front": 1, "first": 1, "prompt": 1, "second": 2, "third": 3, "fourth": 4}
_NEARBY_NUMBER = re.compile(r"(?:contract|month|nearby|\b[mq]|c) ?(\d\d?)\b|(\d\d?)(?= .*comdty)")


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


def nearby(name: str) -> tuple[str, int] | None:
    """Returns the curve that a column belongs to and its place on it, 1 being the front.

    >>> nearby("second"), nearby("TTF M+1"), nearby("asset 2")
    (('#', 2), ('ttf #', 1), None)
    """
    text = words(name)
    if found := re.search(rf"\b({'|'.join(ORDINALS)})\b", text):
        place = ORDINALS[found[1]]
    elif found := _NEARBY_NUMBER.search(text):
        place = int(found[1] or found[2])
    else:
        return None
    return f"{text[: found.start()]}#{text[found.end() :]}", place
