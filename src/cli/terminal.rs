//! Text on standard output and standard error. It includes file names and text from files, so control
//! characters are escaped.

use std::io::{self, ErrorKind, Write};

use super::Failure;

/// Whether `character` is a C0 or C1 control, or has Unicode's `Bidi_Control` property.
fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether `text` is one line with no control characters, and so is safe to paste into a shell.
pub fn is_printable(text: &str) -> bool {
    !text.contains(is_control)
}

/// Writes each control character but newline and tab as `\uXXXX`. That is JSON's escape, so a JSON
/// document keeps its value.
pub fn escape_control_chars(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_control(character) && !matches!(character, '\n' | '\t') {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Prints a result on standard output. A closed pipe is not an error.
pub fn print(text: &str) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{}", escape_control_chars(text)) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Failed(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Prints a message on standard error, and ignores a failure to write it.
pub fn print_message(message: &str) {
    let _ = writeln!(io::stderr(), "{}", escape_control_chars(message));
}
