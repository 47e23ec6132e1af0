/// What a client can ask of a store.
variant verb: byte { | 1 -> Get | 2 -> Put }

/// A client may send many of these before the first reply.
packet request {
    magic: byte const(0xa5);
    id: uint16;
    verb: byte variant verb;
    name: string8;
    remember(asked[id] = verb);
}

/// Replies come in any order, and do not say what they answer.
packet reply(int verb variant verb recall(asked[id]) default(-1)) {
    magic: byte const(0x5a);
    id: uint16;
    length: uint16;
    classify (verb) size(length) {
    | Get -> value: uint32;
    | Put -> stored: boolean;
    | _ -> data: byte[length];
    }
}

bind tcp_port[7100] -> request to_server repeat;
bind tcp_port[7100] -> reply to_client repeat;
