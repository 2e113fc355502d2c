"""Forward curves however they are kept, and what is said about broken ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.market.files import said, seeded, write
from tests.support import DATA, needs_data
from zoo.errors import UserError
from zoo.market import demo_curves, read_curves, read_prices
from zoo.market.calendars import expiries
from zoo.market.delivery import MONTH_CODES

DEMO = demo_curves().between("2020-08-03", "2021-02-10")
BOTH = DEMO.to_frame().groupby(["date", "asset"]).head(6).reset_index(drop=True)
GAS = BOTH[BOTH.asset == "gas"].reset_index(drop=True)
BARE = GAS.drop(columns="expiry")
DAY, MARCH = pd.Timestamp("2020-11-10"), pd.Period("2021-03")


def code(month, root="gas", digits=2):
    return f"{root}{MONTH_CODES[month.month - 1]}{str(month.year)[-digits:]}"


def by_contract(name=code, table=GAS):
    return table.pivot(index="date", columns="delivery", values="price").rename(columns=name)


def by_rank(name="gas M{}", table=GAS):
    ranks = (table.groupby("date").cumcount() + 1).map(name.format)
    return table.assign(rank=ranks).pivot(index="date", columns="rank", values="price")


def saved(folder, frame, name="gas.csv"):
    index = frame.index.name is not None
    path = folder / name
    (frame.to_excel if name.endswith("xlsx") else frame.to_csv)(path, index=index)
    return path


def assert_reads(source, expected=GAS, **options):
    curves = read_curves(source, **options)
    pd.testing.assert_frame_equal(curves.to_frame(), expected.reset_index(drop=True))
    return curves


def at(table, day=DAY, month=MARCH):
    return (table.date == day) & (table.delivery == month)


LAYOUTS = {
    "long": GAS,
    "long in any order": GAS.sample(frac=1, random_state=0).iloc[:, ::-1],
    "no asset and no expiry": BARE.drop(columns="asset"),
    "some expiries": GAS.assign(expiry=GAS.expiry.where(GAS.delivery < MARCH)),
    "first days": BARE.assign(delivery=GAS.delivery.dt.strftime("01/%m/%Y")),
    "months as numbers": BARE.assign(delivery=GAS.delivery.dt.strftime("%Y%m")),
    "months as maturities": BARE.rename(columns={"delivery": "Maturity"}),
    "other names": BARE.set_axis(["Trade Date", "Hub", "Month", "Settle"], axis=1).assign(Volume=7),
    "a month beside volumes": BARE[["date", "price"]].assign(month=GAS.delivery, volume=GAS.index),
    "codes": BARE[["date", "price"]].assign(symbol=GAS.delivery.map(code)),
    "codes beside months": BARE.assign(ticker=[code(month, "TTF") for month in GAS.delivery]),
    "ranks beside months": BARE.assign(ticker=(GAS.index % 6 + 1).map("TTF{}".format)),
    "codes beside the month of the trade": BARE[["date", "price"]].assign(
        month=GAS.date.dt.strftime("%b-%y"), symbol=GAS.delivery.map(code)
    ),
    "years apart": BARE.assign(delivery=GAS.delivery.dt.month, delivery_year=GAS.delivery.dt.year),
    "a comment that is no asset": BARE.drop(columns="asset").assign(
        season=np.where(GAS.delivery.dt.month < 4, "winter", "other")
    ),
    "wide codes": by_contract(),
    "wide with one digit": by_contract(lambda month: code(month, digits=1)),
    "wide with four": by_contract(lambda month: code(month, digits=4)),
    "wide names": by_contract(lambda month: month.strftime("%b-%y")),
    "wide numbers": by_contract(str),
    "wide fields": pd.concat(
        [by_contract().add_suffix(" Settle"), (0 * by_contract()).add_suffix(" Volume")], axis=1
    ),
    "wide with other products": by_contract().assign(Spot=9.5, **{"Q1-21": 8.5, "Cal-22": 7.5}),
    "zeros for no price": by_contract().fillna(0),
    "final prices filled forward": by_contract().ffill(),
    "first prices filled back": by_contract().bfill(),
    "weekends filled": by_contract().asfreq("D", method="ffill"),
    "exact repeats": pd.concat([GAS, GAS.tail(30)]),
}


@pytest.mark.parametrize("frame", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(tmp_path, frame):
    assert_reads(saved(tmp_path, frame))


def test_typed_cells(tmp_path):
    wide = by_contract(lambda month: month.start_time)
    assert_reads(saved(tmp_path, wide, "gas.xlsx"))
    assert_reads(GAS)
    assert_reads(wide, GAS.assign(asset="price"))


@pytest.mark.parametrize("name", ["M{}", "M+{}", "gas{}", "gas {:02}", "Contract {} (EUR)", "{}"])
def test_a_column_a_rank(tmp_path, name):
    assert_reads(saved(tmp_path, by_rank(name)), rolls="ice_ttf")


@pytest.mark.parametrize("name", ["NG{}", "NGc{}", "NG{} Comdty"])
def test_ranks_that_look_like_codes(name):
    assert_reads(by_rank(name).assign(Q1=5.5, Q2=6.5), GAS.assign(asset="NG"), rolls="ice_ttf")


def test_ranks_or_expiries_in_a_long_table_need_a_calendar():
    for table in (BARE.assign(tenor=GAS.index % 6 + 1), GAS):
        assert_reads(table.drop(columns="delivery"), rolls="ice_ttf")
        with pytest.raises(UserError, match="name its calendar"):
            read_curves(table.drop(columns="delivery"))


def test_a_file_a_contract(tmp_path):
    for name, prices in by_contract().items():
        bars = pd.DataFrame({"Open": prices + 1, "Close": prices}).dropna()
        saved(tmp_path, bars, f"vendor_{name}_history.csv")
    write(tmp_path, "", ".hidden")
    curves = assert_reads(tmp_path)
    assert len(curves.notes) < 5


def test_a_file_a_year_or_a_day(tmp_path):
    wide = by_contract(str)
    parts = {"2020": wide[:"2020"], "2021": wide["2021":].iloc[:-1], "2021-02-10": wide.tail(1)}
    assert_reads([saved(tmp_path, part, f"gas_{name}.csv") for name, part in parts.items()])


def test_several_commodities_in_any_layout(tmp_path):
    tables = dict(list(BOTH.groupby("asset")))
    wide = {asset: by_contract(str, own) for asset, own in tables.items()}
    assert_reads(BOTH, BOTH)
    assert_reads(pd.concat(wide, axis=1), BOTH)
    assert_reads(pd.concat(wide, names=["hub"]), BOTH)
    assert_reads(BOTH.pivot(index=["date", "delivery"], columns="asset", values="price"), BOTH)
    files = [
        saved(tmp_path, wide["gas"]),
        saved(tmp_path, by_rank("M{}", tables["power"]), "power.csv"),
    ]
    assert_reads(files, BOTH, rolls={"power": "ice_ttf"})
    assert_reads(files, columns="gas")
    areas = BOTH.assign(asset=BOTH.asset.map({"gas": "DK1", "power": "DK2"}))
    for table in (areas, areas[areas.asset == "DK1"]):
        assert_reads(table, table)


def test_a_holiday_of_one_commodity_moves_no_expiry_of_another():
    last_day = GAS.expiry[0]
    table = BOTH[(BOTH.asset == "gas") | (BOTH.date != last_day)]
    curves = read_curves([table[table.asset == "power"], BARE], columns=["gas", "power"])
    pd.testing.assert_frame_equal(
        curves.to_frame(), BOTH[BOTH.date != last_day].reset_index(drop=True)
    )
    assert said(curves, "Dropped", f"{last_day:%Y-%m-%d}")


def test_a_commodity_that_has_ended_does_not_set_today_back():
    table = BOTH[(BOTH.asset == "gas") | (BOTH.date < "2021")]
    for columns in ((), "power"):
        with pytest.raises(UserError, match=r"'power' ends on 2020-12-31.*`accept_data`"):
            read_curves(table, columns=columns)
    assert read_curves(table, accept_data=True).dates[-1] == pd.Timestamp("2020-12-31")


@seeded
@given(seed=st.integers(0, 2**32))
def test_far_months_may_start_late_end_early_and_miss_days(seed):
    random, is_far = np.random.default_rng(seed), GAS.index % 6 > 1
    ended = (GAS.delivery == pd.Period("2021-02") + random.integers(5)) & (GAS.date > DAY)
    kept = GAS[~(is_far & (ended | (random.random(len(GAS)) < 0.3)))]
    assert_reads(kept.drop(columns="expiry"), kept)


def test_a_front_month_with_no_price_today_has_not_expired():
    for today in ("2021-02-10", "2021-01-26"):
        table = GAS[GAS.date <= today]
        kept = table.drop(table.index[-6])
        assert_reads(kept.drop(columns="expiry"), kept)


@pytest.mark.parametrize(
    "last_day",
    [
        lambda start: start - 7 * pd.offsets.BDay(),
        lambda start: pd.offsets.BDay().rollback(
            start - pd.offsets.MonthBegin() + pd.Timedelta(days=14)
        ),
    ],
    ids=["seventh weekday before", "the 15th"],
)
def test_live_contracts_follow_the_rule_of_those_that_ended(last_day):
    table = GAS.assign(expiry=GAS.delivery.dt.start_time.map(last_day).dt.as_unit("us"))
    table = table[table.date <= table.expiry]
    assert_reads(table.drop(columns="expiry"), table)


def test_an_expiry_column_wins_over_a_calendar():
    assert said(assert_reads(GAS, rolls="nymex_cl"), "overrides nymex_cl")


@pytest.mark.parametrize("rule", ["nymex_ng", "nymex_cl", "ice_brent", "monthly"])
def test_a_wrong_calendar_is_found(rule):
    with pytest.raises(UserError, match=r"calendar spreads. Try `rolls=ice_"):
        read_curves(by_rank(), rolls=rule)
    with pytest.raises(UserError, match=f"not expire by the calendar {rule}|long after its expiry"):
        read_curves(BARE, rolls=rule)


def test_one_roll_on_the_wrong_day_is_found():
    ranks = by_rank()
    ranks.loc["2020-11-26"] = ranks.loc["2020-11-26"].shift(-1)
    ranks.loc["2020-11-27"] = ranks.loc["2020-11-27"].shift(-1)
    with pytest.raises(UserError, match="such as 2020-11-30"):
        read_curves(ranks, rolls="ice_ttf")


def test_one_negative_price_is_kept():
    table = GAS.assign(price=GAS.price.mask(at(GAS, "2021-01-27", pd.Period("2021-02")), -5))
    assert_reads(table.drop(columns="expiry"), table)


def test_a_corrected_price_is_the_users_choice():
    table = pd.concat([GAS, GAS[at(GAS)].assign(price=20.5)])
    with pytest.raises(UserError, match=r"row \d+ and .*two prices on 2020-11-10.*`repeats=last`"):
        read_curves(table)
    assert_reads(table, repeats="first")
    assert_reads(table, GAS.assign(price=GAS.price.mask(at(GAS), 20.5)), repeats="last")


QUARTERS = BARE[GAS.delivery.dt.month % 3 == 1]
FAULTS = {
    "quarters": (QUARTERS.assign(delivery=QUARTERS.delivery.dt.strftime("Q%q-%y")), "Only monthly"),
    "quarters by their first days": (QUARTERS, "every third month"),
    "years": (by_rank("Cal-2{}"), "Only monthly"),
    "ranks of quarters": (by_rank("Q{}"), "Only monthly"),
    "ranks with no calendar": (by_rank(), "by rank.*`rolls=nymex_ng`"),
    "two expiries": (GAS.assign(expiry=GAS.expiry.mask(at(GAS), DAY)), "'gas 2021-03' has two exp"),
    "expiries of other months": (GAS.assign(delivery=GAS.delivery + 12), "far from its delivery"),
    "prices long after expiry": (
        pd.concat([GAS, GAS.head(1).assign(date=DAY)]),
        "'gas 2020-09' has a new price on 2020-11-10",
    ),
    "the same with no expiries": (
        by_contract().fillna({"gasU20": by_rank()["gas M1"]}),
        "long after",
    ),
    "no expiry to learn from": (BARE.head(30), "Add an expiry column"),
    "a bad month": (
        BARE.assign(delivery=GAS.delivery.astype(str).mask(at(GAS), "2021-13")),
        "'2021-13'",
    ),
    "no month": (BARE.assign(delivery=GAS.delivery.mask(at(GAS))), r"row \d+: '' is no delivery"),
    "months that a spreadsheet took for days": (
        by_contract(lambda month: f"2024-{month.month:02}-{month.year % 100}"),
        "'2024-09-20' is no delivery month",
    ),
    "a mistyped year": (
        BARE.assign(delivery=GAS.delivery.mask(at(GAS), MARCH + 600)),
        "604 months ahead; the limit is 180",
    ),
    "one series": (GAS.groupby("date").head(1), "no curve"),
    "prices": (
        pd.DataFrame({"gas": [1, 2], "oil": [3, 4]}, DEMO.dates[:2]),
        "no prices of monthly",
    ),
    "constant": (GAS.assign(price=5), "does not move on most days"),
    "weekly": (GAS[GAS.date.dt.day_of_week == 2], "not daily"),
    "a hole": (GAS[GAS.date.dt.month != 10], "missing before 2020-11-02"),
}


@pytest.mark.parametrize("frame, message", FAULTS.values(), ids=FAULTS)
def test_a_fault_gets_one_line(frame, message):
    with pytest.raises(UserError, match=message) as error:
        read_curves(frame)
    assert "\n" not in str(error.value)


def test_ranks_from_zero_and_rules_of_longer_contracts_are_refused():
    with pytest.raises(UserError, match="rank 0"):
        read_curves(
            by_rank().set_axis(["M0", "M1", "M2", "M3", "M4", "M5"], axis=1), rolls="ice_ttf"
        )
    with pytest.raises(UserError, match="`rolls=quarterly`"):
        read_curves(by_rank(), rolls="quarterly")


@pytest.mark.parametrize("frame", [GAS, BOTH, by_contract()], ids=["long", "two", "wide"])
def test_curves_that_are_read_as_prices_are_named(frame):
    with pytest.raises(UserError, match="`curves`"):
        read_prices(frame)


@seeded
@given(
    data=st.data(),
    frame=st.sampled_from([GAS.tail(90), by_contract().tail(15), by_rank().tail(15)]),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, data, frame):
    text = frame.to_csv()
    for _ in range(data.draw(st.integers(1, 3))):
        place, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 3))
        text = (
            text[:place]
            + data.draw(st.sampled_from(["", ",", "x", "-", "9", "0"]))
            + text[place + cut :]
        )
    try:
        curves = read_curves(write(tmp_path_factory.mktemp("damaged"), text), rolls="ice_ttf")
    except UserError:
        return
    table = curves.to_frame()
    assert (table.date <= table.expiry).all()
    assert not table.duplicated(["date", "asset", "delivery"]).any()


@pytest.mark.parametrize(
    "rule, month, last_day",
    [
        ("nymex_cl", "2020-05", "2020-04-21"),  # The 25th is a Saturday.
        ("nymex_cl", "2020-07", "2020-06-22"),
        ("nymex_cl", "2021-01", "2020-12-21"),
        ("nymex_ho", "2021-06", "2021-05-28"),  # Memorial Day is on the 31st.
        ("ice_brent", "2016-02", "2016-01-14"),  # The 15th day before is a Sunday.
        ("ice_brent", "2016-03", "2016-01-29"),
        ("ice_brent", "2021-02", "2020-12-30"),
    ],
)
def test_calendars(rule, month, last_day):
    assert str(expiries(rule, np.array([month], "M8[M]"))[0]) == last_day


@needs_data
@pytest.mark.parametrize(
    "name, rule", [("henry_hub", "nymex_ng"), ("wti", "nymex_cl"), ("heating_oil", "nymex_ho")]
)
def test_real_curves_come_back_from_their_last_rows_and_from_ranks(name, rule):
    path = DATA / "curves" / f"{name}.csv"
    curves = read_curves(path)
    table = curves.to_frame()
    assert table.astype(str).equals(pd.read_csv(path).astype(str))
    assert_reads(table.drop(columns="expiry"), table)
    ranks = by_rank(table.asset[0] + "{}", table)
    assert_reads(ranks, table, rolls=rule)
    with pytest.raises(UserError, match=f"`rolls={rule}`"):
        read_curves(ranks, rolls="ice_ttf")
