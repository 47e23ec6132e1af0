//! The object of a whole frame.

use wireloom_frame::{Frame, Timestamp};
use wireloom_mpl::interpret::{Datum, Interpreter, Object, quoted};
use wireloom_mpl::layout::{Layout, PacketId};
use wireloom_mpl::suggest;

use super::layer::{Layer, Setting, take_hex};
use super::stack;

const FRAME_KEYS: [&str; 7] =
    ["number", "time", "length", "captured_length", "link_type", "interface", "data"];

/// A frame, and what a capture is to say of it.
pub(super) struct Built {
    pub(super) bytes: Vec<u8>,
    link_type: Option<u16>,
    time: Option<Timestamp>,
    wire_len: Option<u32>,
    interface: u32,
}

impl Built {
    /// A packet on its own, which is a frame if it is bound to a link type.
    pub(super) fn of_packet(layout: &Layout, packet: PacketId, bytes: Vec<u8>) -> Self {
        let link_type = link_type(layout, packet);
        Self { bytes, link_type, time: Some(Timestamp::new(0, 0)), wire_len: None, interface: 0 }
    }

    pub(super) fn frame(&self) -> Result<Frame<'_>, String> {
        let link_type = self.link_type.ok_or(
            "no link type starts with the first layer; add the layers around it, or `frame.link_type`",
        )?;
        let mut frame = Frame::new(link_type, &self.bytes);

        (frame.time, frame.interface) = (self.time, self.interface);
        frame.wire_len = self.wire_len.unwrap_or(frame.wire_len);
        Ok(frame)
    }
}

fn link_type(layout: &Layout, packet: PacketId) -> Option<u16> {
    let mut entries = layout.entries.iter().filter(|entry| layout[entry.table].name == "link");
    entries.find(|entry| entry.packet == packet)?.keys.clone().next()?.try_into().ok()
}

pub(super) fn build(
    interpreter: &'static Interpreter,
    mut object: Object,
    fix: bool,
) -> Result<Built, String> {
    refuse_others(&object, &["frame", "layers"])
        .map_err(|reason| format!("{reason}; for a packet on its own, name it with --as"))?;
    let mut about = match object.remove("frame") {
        Some(Datum::Object(about)) => about,
        None => Object::default(),
        Some(_) => return Err("frame: expected an object".into()),
    };
    refuse_others(&about, &FRAME_KEYS).map_err(|reason| format!("frame: {reason}"))?;

    let data = take_hex(&mut about, "data").map_err(|reason| format!("frame.{reason}"))?;
    let layers = match (object.remove("layers"), &data) {
        (Some(Datum::List(items)), _) if data.is_none() || items.is_empty() => items,
        (None, Some(_)) => Vec::new(),
        (_, Some(_)) => return Err("frame.data: given together with layers".into()),
        (_, None) => return Err("layers: expected a list".into()),
    };
    let layers = layers.into_iter().enumerate().filter(|(_, item)| !is_reassembled(item));
    let layers = layers.map(|(index, item)| layer(interpreter, index, item));
    let layers = layers.collect::<Result<Vec<_>, _>>()?;

    let (length, captured) =
        (number::<u32>(&about, "length")?, number::<u32>(&about, "captured_length")?);
    let missing =
        length.zip(captured).map(|(length, captured)| i64::from(length) - i64::from(captured));
    let implied = layers.first().and_then(|first| link_type(interpreter.layout(), first.id));

    let setting = Setting { fix, pseudo: None, missing: missing.unwrap_or(0).max(0) as u64 };
    let bytes = data.map_or_else(|| stack::build(layers, setting), Ok)?;

    // As much is cut off as before, however long an edit has made the rest.
    let wire_len =
        missing.map(|missing| (bytes.len() as i64 + missing).clamp(0, u32::MAX.into()) as u32);
    Ok(Built {
        bytes,
        link_type: number(&about, "link_type")?.or(implied),
        time: time(about.remove("time"))
            .ok_or("frame.time: expected seconds since 1970, with up to nine decimals")?,
        wire_len: wire_len.or(length.filter(|_| !fix)),
        interface: number(&about, "interface")?.unwrap_or(0),
    })
}

/// The bytes of such a layer are already in the TCP payloads of this frame and earlier ones.
fn is_reassembled(item: &Datum) -> bool {
    let Datum::Object(Object(members)) = item else { return false };
    matches!(&members[..], [(_, Datum::Object(fields))] if fields.get("_reassembled") == Some(&Datum::Boolean(true)))
}

fn layer(interpreter: &'static Interpreter, index: usize, item: Datum) -> Result<Layer, String> {
    let layout = interpreter.layout();
    let (name, fields) = match item {
        Datum::Object(Object(mut members)) if members.len() == 1 => members.swap_remove(0),
        _ => ("".into(), Datum::Null),
    };
    let Datum::Object(fields) = fields else {
        return Err(format!(
            r#"layers[{index}]: expected one name with its fields: {{"udp":{{…}}}}"#
        ));
    };

    // A user's packet hides a built-in one only from the user's own binds, so a frame can have either.
    let has_the_keys = |id: &PacketId| {
        let is_field = |key: &str| layout[*id].fields.iter().any(|field| field.key == key);
        fields.0.iter().all(|(key, _)| key.starts_with('_') || is_field(key))
    };
    let fitting = layout.packet_ids().filter(|id| layout[*id].name == name).rfind(has_the_keys);

    let Some(id) = fitting.or_else(|| layout.packet_named(&name)) else {
        let near = suggest::nearest(&name, layout.packets.iter().map(|packet| &*packet.name));
        let hint = near
            .map_or("name its file with --spec".into(), |near| format!("did you mean `{near}`?"));
        return Err(format!("layers[{index}]: there is no packet {}; {hint}", quoted(&name)));
    };

    let passes_arguments = |arguments: &&[i64]| arguments.len() == layout[id].parameters.len();
    let entries = layout.entries.iter().filter(|entry| entry.packet == id);
    let bound = entries.map(|entry| &entry.arguments[..]).find(passes_arguments);
    Layer::new(interpreter, id, fields, bound).map_err(|reason| format!("layers[{index}].{reason}"))
}

fn refuse_others(object: &Object, known: &[&str]) -> Result<(), String> {
    let Some((key, _)) = object.0.iter().find(|(key, _)| !known.contains(&&**key)) else {
        return Ok(());
    };
    Err(match suggest::nearest(key, known.iter().copied()) {
        Some(near) => format!("there is no key {}; did you mean `{near}`?", quoted(key)),
        None => format!("a frame has no key {}", quoted(key)),
    })
}

fn number<T: TryFrom<i128>>(about: &Object, key: &str) -> Result<Option<T>, String> {
    match about.get(key) {
        None => Ok(None),
        Some(Datum::Integer(number)) if let Ok(number) = T::try_from(*number) => Ok(Some(number)),
        Some(_) => {
            Err(format!("frame.{key}: expected an unsigned integer of {} bits", 8 * size_of::<T>()))
        }
    }
}

/// A time that is left out is 0, and `null` says that the capture had none.
fn time(given: Option<Datum>) -> Option<Option<Timestamp>> {
    let text = match given {
        None => "0".into(),
        Some(Datum::Null) => return Some(None),
        Some(Datum::Text(text)) => text,
        Some(Datum::Integer(seconds)) => seconds.to_string(),
        // A double holds today's seconds to no more decimals.
        Some(Datum::Float(seconds)) => format!("{seconds:.6}"),
        Some(_) => return None,
    };

    let (seconds, decimals) = text.split_once('.').unwrap_or((&text, ""));
    if decimals.len() > 9 || !seconds.bytes().chain(decimals.bytes()).all(|it| it.is_ascii_digit())
    {
        return None;
    }
    Some(Some(Timestamp::new(seconds.parse().ok()?, format!("{decimals:0<9}").parse().ok()?)))
}
