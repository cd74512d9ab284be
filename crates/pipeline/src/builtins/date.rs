//! Dates, times, time zones and their formats. The default zone is UTC.

use std::cell::RefCell;
use std::rc::Rc;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, Zoned};

use super::date_pattern::Dialect;
use super::{Args, Method, calendar, date_pattern, date_reader, dispatch, ok};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Native, Text, Value};

/// A `Date`, or one of the types of `java.time`, which differ in how they print.
pub struct Moment {
    class: &'static str,
    pub time: Zoned,
}

/// `new Date()`, `new Date(millis)`
pub fn new(cx: &mut Context, args: Args) -> Result<Value> {
    let instant = match args.values {
        [] => cx.now()?,
        [millis] if millis.fits("long") => Timestamp::from_millisecond(args.int(0)?).map_err(invalid)?,
        _ => {
            return Err(Error::unsupported(
                "A new Date of anything but milliseconds",
                "Use Date.parse(format, text)",
            ));
        }
    };
    Ok(at(instant))
}

/// The `Date` of an instant.
pub fn at(instant: Timestamp) -> Value {
    Value::native(Moment { class: "Date", time: whole_milliseconds(instant).to_zoned(TimeZone::UTC) })
}

fn whole_milliseconds(instant: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(instant.as_millisecond()).unwrap_or(instant)
}

/// `now()`, `now(zone)`
pub fn now(cx: &mut Context, class: &'static str, args: Args) -> Result<Value> {
    let time = cx.now()?.to_zoned(zone_in(args, 0)?);
    // A local date or time has no zone, so it is compared by what the clock shows.
    let time = match class {
        "LocalDate" => time.date().to_zoned(TimeZone::UTC).map_err(invalid)?,
        "LocalDateTime" => time.datetime().to_zoned(TimeZone::UTC).map_err(invalid)?,
        _ => time,
    };
    Ok(Value::native(Moment { class, time }))
}

pub fn parse(pattern: &str, text: &str, zone: &TimeZone) -> Result<Value> {
    Ok(at(date_reader::parse(pattern, text, zone)?.timestamp()))
}

pub fn invalid(error: jiff::Error) -> Error {
    Error::argument(error.to_string())
}

pub const MOMENT: &[Method<Moment>] = &[
    ("format", |_, this, args| match args.get(0)?.downcast::<Format>() {
        Some(format) => format.format(this),
        None => ok(date_pattern::format(
            args.text(0)?,
            &this.time.with_time_zone(zone_in(args, 1)?),
            Dialect::Text,
        )?),
    }),
    ("getTime", |_, this, _| Ok(Value::long(this.millis()))),
    ("toEpochMilli", |_, this, _| Ok(Value::long(this.millis()))),
    ("getEpochSecond", |_, this, _| Ok(Value::long(this.time.timestamp().as_second()))),
    ("toEpochSecond", |_, this, _| Ok(Value::long(this.time.timestamp().as_second()))),
    ("toInstant", |_, this, _| {
        Ok(Value::native(Moment { class: "Instant", time: this.time.with_time_zone(TimeZone::UTC) }))
    }),
    ("getYear", |_, this, _| ok(i32::from(this.time.year()) - if this.class == "Date" { 1900 } else { 0 })),
    ("getMonthValue", |_, this, _| ok(i32::from(this.time.month()))),
    ("getDayOfMonth", |_, this, _| ok(i32::from(this.time.day()))),
    (
        "getDayOfWeek",
        |_, this, _| ok(date_pattern::format("EEEE", &this.time, Dialect::Text)?.to_uppercase()),
    ),
    ("getHour", |_, this, _| ok(i32::from(this.time.hour()))),
    ("getHours", |_, this, _| ok(i32::from(this.time.hour()))),
    ("getMinute", |_, this, _| ok(i32::from(this.time.minute()))),
    ("getMinutes", |_, this, _| ok(i32::from(this.time.minute()))),
    ("getSecond", |_, this, _| ok(i32::from(this.time.second()))),
    ("getSeconds", |_, this, _| ok(i32::from(this.time.second()))),
    ("getDate", |_, this, _| ok(i32::from(this.time.day()))),
    ("getDay", |_, this, _| ok(i32::from(this.time.weekday().to_sunday_zero_offset()))),
    ("getDayOfYear", |_, this, _| ok(i32::from(this.time.day_of_year()))),
    ("getMonth", |_, this, _| match this.class {
        "Date" => ok(i32::from(this.time.month()) - 1),
        _ => ok(date_pattern::format("MMMM", &this.time, Dialect::Text)?.to_uppercase()),
    }),
    ("getAt", |_, this, args| ok(calendar::field(&this.time, args.int(0)?)?)),
    ("toCalendar", |_, this, _| Ok(calendar::at(this.time.clone()))),
    ("plusWeeks", |_, this, args| this.moved(Span::new().try_weeks(args.int(0)?))),
    ("plusMonths", |_, this, args| this.moved(Span::new().try_months(args.int(0)?))),
    ("minusMinutes", |_, this, args| this.moved(Span::new().try_minutes(args.int(0)?).map(Span::negate))),
    ("minusWeeks", |_, this, args| this.moved(Span::new().try_weeks(args.int(0)?).map(Span::negate))),
    ("minusMonths", |_, this, args| this.moved(Span::new().try_months(args.int(0)?).map(Span::negate))),
    ("plus", |_, this, args| this.moved(Span::new().try_days(args.int(0)?))),
    ("plusDays", |_, this, args| this.moved(Span::new().try_days(args.int(0)?))),
    ("plusHours", |_, this, args| this.moved(Span::new().try_hours(args.int(0)?))),
    ("plusMinutes", |_, this, args| this.moved(Span::new().try_minutes(args.int(0)?))),
    ("minusDays", |_, this, args| this.moved(Span::new().try_days(args.int(0)?).map(Span::negate))),
    ("minusHours", |_, this, args| this.moved(Span::new().try_hours(args.int(0)?).map(Span::negate))),
    ("minus", |_, this, args| match args.get(0)?.downcast::<Moment>() {
        Some(other) => ok(this.time.date().duration_since(other.time.date()).as_hours() / 24),
        None => this.moved(Span::new().try_days(args.int(0)?).map(Span::negate)),
    }),
    ("compareTo", |_, this, args| ok(this.millis().cmp(&moment_in(args)?.millis()) as i64)),
    ("equals", |_, this, args| {
        ok(args
            .get(0)?
            .downcast::<Moment>()
            .is_some_and(|other| other.class == this.class && other.time == this.time))
    }),
    ("hashCode", |cx, this, _| ok(cx.hash_code(&Value::long(this.millis()))?)),
    ("before", |_, this, args| ok(this.millis() < moment_in(args)?.millis())),
    ("isBefore", |_, this, args| ok(this.millis() < moment_in(args)?.millis())),
    ("after", |_, this, args| ok(this.millis() > moment_in(args)?.millis())),
    ("isAfter", |_, this, args| ok(this.millis() > moment_in(args)?.millis())),
];

impl Moment {
    fn millis(&self) -> i64 {
        self.time.timestamp().as_millisecond()
    }

    fn moved(&self, by: Result<Span, jiff::Error>) -> Result<Value> {
        let time = by.and_then(|span| self.time.checked_add(span)).map_err(invalid)?;
        Ok(Value::native(Self { class: self.class, time }))
    }
}

impl Native for Moment {
    fn class_name(&self) -> &str {
        self.class
    }

    fn text(&self) -> String {
        let nanos = self.time.subsec_nanosecond();
        // Java writes a fraction in threes of digits, and except in an `Instant`, leaves out seconds that are zero.
        let clock = match nanos {
            0 if self.time.second() == 0 && self.class != "Instant" => "%H:%M",
            0 => "%T",
            _ if nanos % 1_000_000 == 0 => "%T%.3f",
            _ if nanos % 1000 == 0 => "%T%.6f",
            _ => "%T%.9f",
        };
        let offset = if self.time.offset().is_zero() { "Z" } else { "%:z" };
        let directives = match self.class {
            "Date" => "%a %b %d %H:%M:%S %Z %Y".into(),
            "LocalDate" => "%F".into(),
            "LocalDateTime" => format!("%FT{clock}"),
            "ZonedDateTime" if self.time.time_zone().iana_name().is_some() => {
                format!("%FT{clock}{offset}[%Q]")
            }
            _ => format!("%FT{clock}{offset}"),
        };
        self.time.strftime(&directives).to_string()
    }

    fn is_instance(&self, class: &str) -> bool {
        class == self.class || class == "Comparable"
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(MOMENT, cx, &self, args)
    }
}

/// A date, or its milliseconds, as the first argument.
pub fn moment_in(args: Args) -> Result<Rc<Moment>> {
    let given = args.get(0)?;
    if let Some((millis, _)) = given.as_whole().filter(|_| args.name != "compareTo") {
        let time = Timestamp::from_millisecond(millis).map_err(invalid)?.to_zoned(TimeZone::UTC);
        return Ok(Rc::new(Moment { class: "Date", time }));
    }
    given.downcast().ok_or_else(|| Error::argument(format!("{}() needs a date, not {given}", args.name)))
}

/// A time zone is its name. An argument that is absent or a locale means UTC.
pub fn zone_in(args: Args, index: usize) -> Result<TimeZone> {
    let name = args.values.get(index).and_then(Value::as_str).unwrap_or("UTC");
    let unknown =
        |_| Error::unsupported(format!("The time zone '{name:.100}'"), "Use one like 'Europe/Paris'");
    match name.trim_start_matches("GMT").trim_start_matches("UTC") {
        _ if name == "GMT" => Ok(TimeZone::get(name).unwrap_or(TimeZone::UTC)),
        "" | "Z" => Ok(TimeZone::UTC),
        offset if offset.starts_with(['+', '-']) => {
            let (sign, digits) = offset.split_at(1);
            let padding = if digits.len() == 1 || digits.find(':') == Some(1) { "0" } else { "" };
            jiff::fmt::temporal::DateTimeParser::new().parse_time_zone([sign, padding, digits].concat())
        }
        _ => TimeZone::get(name),
    }
    .map_err(unknown)
}

/// A `SimpleDateFormat` or a `DateTimeFormatter`.
pub struct Format {
    pattern: Text,
    dialect: Dialect,
    zone: RefCell<Option<TimeZone>>,
}

pub fn new_format(args: Args, dialect: Dialect) -> Result<Value> {
    date_pattern::pieces(args.text(0)?)?;
    Ok(format_of(args.text(0)?, dialect))
}

pub fn format_of(pattern: &str, dialect: Dialect) -> Value {
    Value::native(Format { pattern: pattern.into(), dialect, zone: RefCell::default() })
}

pub const FORMAT: &[Method<Format>] = &[
    ("format", |_, this, args| this.format(&*moment_in(args)?)),
    ("parse", |_, this, args| {
        if this.dialect == Dialect::Time {
            return Err(args.unsupported_on("DateTimeFormatter"));
        }
        parse(&this.pattern, args.text(0)?, this.zone.borrow().as_ref().unwrap_or(&TimeZone::UTC))
    }),
    ("setTimeZone", |_, this, args| {
        this.zone.replace(Some(zone_in(args, 0)?));
        ok(())
    }),
    ("withZone", |_, this, args| {
        Ok(Value::native(Format {
            pattern: this.pattern.clone(),
            dialect: this.dialect,
            zone: Some(zone_in(args, 0)?).into(),
        }))
    }),
];

impl Format {
    fn format(&self, moment: &Moment) -> Result<Value> {
        let zone = self.zone.borrow().clone().unwrap_or_else(|| moment.time.time_zone().clone());
        ok(date_pattern::format(&self.pattern, &moment.time.with_time_zone(zone), self.dialect)?)
    }
}

impl Native for Format {
    fn class_name(&self) -> &str {
        if self.dialect == Dialect::Text { "SimpleDateFormat" } else { "DateTimeFormatter" }
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(FORMAT, cx, &self, args)
    }
}
