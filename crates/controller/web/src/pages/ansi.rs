//! Terminal output as HTML. Colours become classes, other escapes are dropped, and text stays text.

use maud::{Markup, html};
use vte::{Params, Parser, Perform};

/// Remembers the style from one line to the next.
#[derive(Default)]
pub struct Terminal {
    style: Style,
    spans: Vec<(Style, String)>,
    /// A carriage return came, so whatever is printed next replaces the line, as progress bars expect.
    has_returned: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Style {
    foreground: Option<u16>,
    background: Option<u16>,
    bold: bool,
    faint: bool,
    italic: bool,
    underline: bool,
}

impl Terminal {
    pub fn render(&mut self, line: &[u8]) -> Markup {
        // A parser for each line, so that an escape that never ends hides one line and no more.
        Parser::new().advance(self, line);
        html! {
            @for (style, text) in self.spans.drain(..) {
                @if style == Style::default() { (text) } @else { span class=(style.classes()) { (text) } }
            }
        }
    }
}

/// Lines of output as one block, or nothing if there are none.
pub fn block<'a>(lines: impl IntoIterator<Item = &'a str>) -> Markup {
    let (mut terminal, mut lines) = (Terminal::default(), lines.into_iter().peekable());
    html! {
        @if lines.peek().is_some() {
            pre.output tabindex="0" { @for line in lines { (terminal.render(line.as_bytes())) "\n" } }
        }
    }
}

impl Perform for Terminal {
    fn print(&mut self, c: char) {
        if std::mem::take(&mut self.has_returned) {
            self.spans.clear();
        }
        match self.spans.last_mut() {
            Some((style, text)) if *style == self.style => text.push(c),
            _ => self.spans.push((self.style, c.into())),
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\t' => self.print('\t'),
            b'\r' => self.has_returned = true,
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: char) {
        if action == 'm' {
            self.style.select(params.iter().flatten().copied());
        }
    }
}

impl Style {
    fn select(&mut self, mut codes: impl Iterator<Item = u16>) {
        while let Some(code) = codes.next() {
            match code {
                0 => *self = Self::default(),
                1 => self.bold = true,
                2 => self.faint = true,
                22 => (self.bold, self.faint) = (false, false),
                3 | 23 => self.italic = code == 3,
                4 | 24 => self.underline = code == 4,
                30..=37 | 90..=97 => self.foreground = Some(code % 10),
                38 => self.foreground = extended_colour(&mut codes),
                39 => self.foreground = None,
                40..=47 | 100..=107 => self.background = Some(code % 10),
                48 => self.background = extended_colour(&mut codes),
                49 => self.background = None,
                _ => {}
            }
        }
    }

    fn classes(self) -> String {
        let colours = [("fg", self.foreground), ("bg", self.background)];
        let colours = colours.into_iter().filter_map(|(kind, colour)| Some(format!("{kind}{}", colour?)));
        let effects = [
            ("bold", self.bold),
            ("faint", self.faint),
            ("italic", self.italic),
            ("underline", self.underline),
        ];
        let effects = effects.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.into());
        colours.chain(effects).collect::<Vec<_>>().join(" ")
    }
}

/// The nearest of the eight colours that the stylesheet keeps readable in both themes.
fn extended_colour(codes: &mut impl Iterator<Item = u16>) -> Option<u16> {
    let [red, green, blue] = match (codes.next()?, codes.next()?) {
        (2, red) => [red, codes.next()?, codes.next()?],
        (5, basic @ ..16) => return Some(basic % 8),
        (5, cube @ ..232) => [(cube - 16) / 36, (cube - 16) / 6 % 6, (cube - 16) % 6],
        _ => return Some(0),
    };
    let is_strong = |part| u16::from(part > red.max(green).max(blue) / 2);
    Some(is_strong(red) + 2 * is_strong(green) + 4 * is_strong(blue))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(text: &str) -> String {
        let mut terminal = Terminal::default();
        text.split('\n')
            .map(|line| terminal.render(line.as_bytes()).into_string())
            .collect::<Vec<_>>()
            .join("\n")
    }

    #[test]
    fn colours_last_until_they_are_reset() {
        let expected = "<span class=\"fg1 bold\">a</span>\n<span class=\"fg1 bold\">b</span>c";
        assert_eq!(render("\x1b[1;31ma\nb\x1b[mc"), expected);
        assert_eq!(render("\x1b[38;5;46;48;2;200;10;10mx"), "<span class=\"fg2 bg1\">x</span>");
    }

    #[test]
    fn markup_and_links_stay_text() {
        assert_eq!(render("<script>\"&"), "&lt;script&gt;&quot;&amp;");
        assert_eq!(render("\x1b]8;;javascript:x\x07click\x1b]8;;\x07"), "click");
        assert_eq!(render("\x1b]0;never ends\nnext"), "\nnext");
    }

    #[test]
    fn a_progress_bar_shows_its_last_state() {
        assert_eq!(render("10%\r50%\r100%\r\ndone\r"), "100%\ndone");
    }
}
