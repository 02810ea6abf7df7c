//! The library's messages in the words of the command and of Python.

/// Where a message is shown.
#[derive(Debug, Clone, Copy)]
pub enum Interface {
    /// `` `Reader::every(month)` `` becomes `--every month`.
    Command,
    /// It becomes `every="month"`.
    Python,
}

impl Interface {
    /// Spells each of the library's methods that a message names as this interface's option.
    pub fn spell(self, message: &impl ToString) -> String {
        let mut message = message.to_string();
        if let Self::Command = self {
            message = message.replace("`Pipeline::load`", "`lagwise predict`");
            message = message.replace("`max_gap`", "--max-gap");
            message = message.replace("`Monitor::load`", "`lagwise detect --state`");
            message = message.replace("`TreeModel::load`", "`lagwise trees predict`");
        }
        message = message.replace("`Settings::seasons`", "`Reader::season`");
        let mut parts = message.split("`Reader::");
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |spelled, part| {
            let (call, rest) = part.split_once('`').unwrap_or((part, ""));
            let (method, value) = call.trim_end_matches(')').split_once('(').unwrap_or((call, ""));
            let name = if method == "statics" { "static" } else { method };
            let option = match (self, value) {
                (Self::Command, _) => format!("--{} {value}", name.replace('_', "-")),
                (Self::Python, "") => format!("`{name}`"),
                (Self::Python, _) => format!("{name}={value:?}"),
            };
            spelled + option.trim_end() + rest
        })
    }
}
