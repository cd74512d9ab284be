//! Reads a date by its pattern, as leniently as `SimpleDateFormat` does: 30 February is a day in March.

use jiff::civil::{self, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp, Zoned};

use super::date_pattern::{Piece, check_calendar, pieces, unsupported};
use crate::error::{Error, Result};

const MONTHS: &[&str] = &[
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const DAYS: &[&str] = &["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// What the pattern leaves out is that of the first moment of 1970.
#[derive(Default)]
struct Reader<'t> {
    rest: &'t str,
    years: i64,
    months: i64,
    days: i64,
    hours: i64,
    afternoon: i64,
    /// The hour counts from midnight, whatever `a` says.
    has_hour_of_day: bool,
    milliseconds: i64,
    offset: Option<Offset>,
}

pub fn parse(pattern: &str, text: &str, zone: &TimeZone) -> Result<Zoned> {
    let unparseable = || Error::new("ParseException", format!("Unparseable date: \"{text:.100}\""));
    let (pieces, mut reader) = (pieces(pattern)?, Reader { rest: text, ..Reader::default() });
    for (index, piece) in pieces.iter().enumerate() {
        let read = match *piece {
            Piece::Literal(letter) => reader.rest.strip_prefix(letter).map(|rest| reader.rest = rest),
            Piece::Field(letter, count) if "yMLdEaHkKhmsSZXz".contains(letter) => {
                // Only the pattern can tell where the first of two numbers in a row ends.
                let abuts = matches!(pieces.get(index + 1), Some(&Piece::Field(next, width)) if is_number(next, width));
                reader.field(letter, count, if abuts { count } else { usize::MAX })?
            }
            Piece::Field(letter, count) => return Err(unsupported(letter, count)),
        };
        read.ok_or_else(unparseable)?;
    }
    let time = reader.time(zone).map_err(|_| unparseable())?;
    check_calendar(&time).map(|()| time)
}

fn is_number(letter: char, count: usize) -> bool {
    "ydHkKhmsS".contains(letter) || "ML".contains(letter) && count < 3
}

impl Reader<'_> {
    /// `None` if the text does not fit.
    fn field(&mut self, letter: char, count: usize, width: usize) -> Result<Option<()>> {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        Ok(match letter {
            _ if is_number(letter, count) => self.number(letter, count, width),
            'M' | 'L' => self.name(MONTHS).map(|month| self.months = month),
            'E' => self.name(DAYS).map(drop),
            'a' => self.name(&["AM", "PM"]).map(|half| self.afternoon = 12 * half),
            'X' => self.zone(count).map(|offset| self.offset = Some(offset)),
            _ if self.name(&["UTC", "GMT"]).is_some() => {
                self.offset =
                    if self.rest.starts_with(['+', '-']) { self.zone(3) } else { Some(Offset::UTC) };
                self.offset.map(drop)
            }
            _ if self.rest.bytes().take_while(u8::is_ascii_alphabetic).count() > 1 => {
                return Err(unsupported(letter, count));
            }
            _ => self
                .rest
                .starts_with(['+', '-'])
                .then(|| self.zone(2))
                .flatten()
                .map(|offset| self.offset = Some(offset)),
        })
    }

    fn digits(&mut self, most: usize) -> Option<(i64, usize)> {
        let (digits, rest) =
            self.rest.split_at(self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        Some((digits.parse::<i32>().ok()?.into(), digits.len()))
    }

    fn number(&mut self, letter: char, count: usize, width: usize) -> Option<()> {
        let (number, digits) = self.digits(width)?;
        match letter {
            // Two digits mean a year from 80 years ago to 20 years ahead.
            'y' if count <= 2 && digits == 2 => {
                let first = i64::from(Timestamp::now().to_zoned(TimeZone::UTC).year()) - 80;
                self.years = first + (number - first).rem_euclid(100) - 1970;
            }
            'y' => self.years = number - 1970,
            'M' | 'L' => self.months = number - 1,
            'd' => self.days = number - 1,
            'h' if number == 12 => self.hours = 0,
            'h' | 'K' => self.hours = number,
            'H' | 'k' => {
                (self.hours, self.has_hour_of_day) =
                    (if (letter, number) == ('k', 24) { 0 } else { number }, true)
            }
            'm' => self.milliseconds += number * 60_000,
            's' => self.milliseconds += number * 1000,
            _ => self.milliseconds += number,
        }
        Some(())
    }

    /// The index of the name that comes next, whole or as its first three letters.
    fn name(&mut self, names: &[&str]) -> Option<i64> {
        let forms = names
            .iter()
            .zip(0..)
            .flat_map(|(name, index)| [(*name, index), (&name[..name.len().min(3)], index)]);
        let mut matching = forms.filter(|(form, _)| {
            self.rest.get(..form.len()).is_some_and(|next| next.eq_ignore_ascii_case(form))
        });
        let (form, index) = matching.next()?;
        self.rest = &self.rest[form.len()..];
        Some(index)
    }

    /// `Z`, or by the number of `X`s: `+01`, `+0100` or `+01:00`.
    fn zone(&mut self, count: usize) -> Option<Offset> {
        let (sign, rest) = self.rest.split_at_checked(1)?;
        self.rest = rest;
        let sign = match sign {
            "Z" => return Some(Offset::UTC),
            "+" => 1,
            "-" => -1,
            _ => return None,
        };
        let (hours, _) = self.digits(2)?;
        if count == 3 {
            self.rest = self.rest.strip_prefix(':')?;
        }
        let (minutes, _) = if count == 1 { (0, 0) } else { self.digits(2)? };
        Offset::from_seconds(sign * (hours * 3600 + minutes * 60) as i32).ok()
    }

    fn time(&self, zone: &TimeZone) -> Result<Zoned, jiff::Error> {
        let hours = self.hours + if self.has_hour_of_day { 0 } else { self.afternoon };
        let spans = [
            Span::new().try_months(self.years * 12 + self.months)?,
            Span::new().try_days(self.days)?,
            Span::new().try_milliseconds(hours * 3_600_000 + self.milliseconds)?,
        ];
        let written: DateTime =
            spans.into_iter().try_fold(civil::date(1970, 1, 1).at(0, 0, 0, 0), DateTime::checked_add)?;
        // Of an hour that comes twice, Java takes the second.
        self.offset.map_or(zone.clone(), TimeZone::fixed).to_ambiguous_zoned(written).later()
    }
}
