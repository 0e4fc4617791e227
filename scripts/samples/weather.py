"""Made-up hourly weather at two stations: two days a month for four years, then three weeks with two bad days."""

import math
from datetime import date, timedelta
from pathlib import Path
from random import Random

from samples.files import Row, write_csv

SECOND_STATION_FROM = date(2013, 3, 1)
STUCK_DAY, SENTINEL_DAY = date(2014, 1, 8), date(2014, 1, 14)


def write(root: Path) -> None:
    random = Random(20100101)
    days = [date(year, month, day) for year in range(2010, 2014) for month in range(1, 13) for day in (5, 20)]
    days += [date(2014, 1, 1) + timedelta(days=number) for number in range(21)]
    first: list[Row] = []
    second: list[Row] = []
    for day in days:
        hours = _day(random, day, first_number=len(first) + 1)
        if day >= SECOND_STATION_FROM:
            second += [_nearby(random, hour, len(second) + number) for number, hour in enumerate(hours, start=1)]
        for hour in hours:
            if day == STUCK_DAY:
                hour["DEWP"] = min(other["DEWP"] for other in hours)
            if day == SENTINEL_DAY and hour["hour"] in (3, 4, 17):
                hour["PRES"] = -999
        first += hours
    write_csv(root / "seeds/weather/raw_weather.csv", first)
    write_csv(root / "seeds/weather/raw_weather_second.csv", second)


def _day(random: Random, day: date, first_number: int) -> list[Row]:
    warmth = -math.cos(2 * math.pi * (day.timetuple().tm_yday - 15) / 365)
    mean, dryness = 12 + 14 * warmth + random.gauss(0, 2), random.uniform(9, 15)
    pressure, wind = 1016 - 10 * warmth + random.gauss(0, 3), 0.0
    hours = []
    for hour in range(24):
        sun = -math.cos(2 * math.pi * (hour - 3) / 24)
        wind += random.uniform(0.4, 4)
        hours.append(
            {
                "No": first_number + hour,
                "year": day.year,
                "month": day.month,
                "day": day.day,
                "hour": hour,
                "pm2.5": "NA"
                if random.random() < 0.04
                else max(3, round(260 - 12 * dryness - wind + random.gauss(0, 15))),
                "DEWP": round(mean - dryness + 1.5 * sun + random.uniform(-1, 1)),
                "TEMP": round(mean + 4 * sun + random.uniform(-1, 1)),
                "PRES": round(pressure - 2 * sun + random.uniform(-1, 1)),
                "cbwd": random.choices(["NW", "SE", "NE", "cv"], [3, 3, 1, 2])[0],
                "Iws": round(wind, 2),
                "Is": 0,
                "Ir": int(random.random() < 0.03),
            }
        )
    return hours


def _nearby(random: Random, hour: Row, number: int) -> Row:
    return {
        "No": number,
        **{name: hour[name] for name in ("year", "month", "day", "hour")},
        "PM2.5": hour["pm2.5"],
        **{name: random.randint(2, 90) for name in ("PM10", "SO2", "NO2", "CO", "O3")},
        "TEMP": "NA" if random.random() < 0.01 else round(hour["TEMP"] + 0.6 + random.gauss(0, 0.7), 1),
        "PRES": hour["PRES"] - 3,
        "DEWP": hour["DEWP"],
        "RAIN": 0,
        "wd": hour["cbwd"].replace("cv", "N"),
        "WSPM": round(random.uniform(0, 6), 1),
        "station": "Sample",
    }
