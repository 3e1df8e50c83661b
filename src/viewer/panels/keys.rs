//! The keys that do one thing, and the list of all the controls.

use egui::{Context, Event, Grid, Key, Ui};
use terrafan::DebugView;

use crate::viewer::model::{Action, Model, Tab};

#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    Ask(Action),
    Show(Tab),
    Open,
    Keys,
    Freeze,
    NextView,
    HidePanels,
    Dismiss,
}

/// Those that `controls` follows.
const MOVES: [(&str, &str); 9] = [
    ("Drag", "Pan"),
    ("Right-drag, Ctrl-drag", "Orbit the point under the cursor"),
    ("Middle-drag, Shift-drag", "Look around"),
    ("Wheel, pinch", "Zoom to the point under the cursor"),
    ("Page Up, Page Down", "Zoom to the middle"),
    ("W, A, S, D", "Fly, faster with height or with Shift"),
    ("Q, E", "Sink and climb"),
    ("Arrows", "Turn"),
    ("Ctrl+Q", "Quit"),
];

pub const SHORTCUTS: [(&[Key], &str, Command); 15] = [
    (&[Key::R, Key::Home], "Reset the view", Command::Ask(Action::ResetView)),
    (&[Key::N], "Face north", Command::Ask(Action::FaceNorth)),
    (&[Key::O], "Open a terrain, or drop one on the window", Command::Open),
    (&[Key::P], "Save a screenshot", Command::Ask(Action::Screenshot)),
    (&[Key::C], "Copy this view as a render command", Command::Ask(Action::CopyCommand)),
    (&[Key::K], "Record a camera path, and save it", Command::Ask(Action::ToggleRecording)),
    (&[Key::Num1], "Level of detail and budgets", Command::Show(Tab::Detail)),
    (&[Key::Num2], "Sun, colours and exaggeration", Command::Show(Tab::Look)),
    (&[Key::Num3], "Debug views", Command::Show(Tab::Debug)),
    (&[Key::Num4], "What each pass costs", Command::Show(Tab::Profiler)),
    (&[Key::V], "Next debug view", Command::NextView),
    (&[Key::F], "Freeze the selection, to fly round it", Command::Freeze),
    (&[Key::U], "Hide or show the panels", Command::HidePanels),
    (&[Key::H, Key::F1, Key::Questionmark], "Show the controls", Command::Keys),
    (&[Key::Escape], "Close a message or a dialog", Command::Dismiss),
];

impl Command {
    pub fn run(self, model: &mut Model) {
        match self {
            Self::Ask(action) => model.actions.push(action),
            Self::Show(tab) => model.toggle(tab),
            Self::Open => model.typed_path = Some(String::new()),
            Self::Keys => model.shows_keys ^= true,
            Self::Freeze => model.toggle_freeze(),
            Self::HidePanels => model.hides_panels ^= true,
            Self::Dismiss => {
                (model.notice, model.typed_path, model.shows_keys) = Default::default()
            }
            Self::NextView => {
                let mut views = <DebugView as clap::ValueEnum>::value_variants().iter().copied();
                let debug = &mut model.settings.style.debug;
                if debug.is_some() {
                    views.find(|&view| Some(view) == *debug);
                }
                *debug = views.next();
            }
        }
    }
}

pub fn follow(context: &Context, model: &mut Model) {
    let is_typing = context.text_edit_focused();
    for event in context.input(|input| input.events.clone()) {
        let Event::Key { key, pressed: true, repeat: false, modifiers, .. } = event else {
            continue;
        };
        if modifiers.command && key == Key::Q {
            model.actions.push(Action::Quit);
        } else if let Some((.., command)) = SHORTCUTS.iter().find(|own| own.0.contains(&key))
            && (key == Key::Escape || !(is_typing || modifiers.alt))
        {
            command.clone().run(model);
            // The key's letter must not land in a field that it has just opened.
            context.input_mut(|input| input.events.retain(|e| !matches!(e, Event::Text(_))));
        }
    }
    let dropped = context.input(|input| {
        Vec::from_iter(input.raw.dropped_files.iter().map(|file| file.path().to_owned()))
    });
    if !dropped.is_empty() {
        model.actions.push(Action::Open(dropped));
    }
}

pub fn list(ui: &mut Ui) {
    let names =
        |keys: &[Key]| Vec::from_iter(keys.iter().map(|key| key.symbol_or_name())).join(", ");
    let moves = MOVES.iter().map(|(keys, meaning)| (keys.to_string(), *meaning));
    let shortcuts = SHORTCUTS.iter().map(|(keys, meaning, _)| (names(keys), *meaning));
    Grid::new("keys").striped(true).spacing([24.0, 3.0]).show(ui, |ui| {
        for (keys, meaning) in moves.chain(shortcuts) {
            ui.strong(keys);
            ui.label(meaning);
            ui.end_row();
        }
    });
}
