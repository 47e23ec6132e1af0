/// A resource record of any type with its data as bytes (RFC 3597), for those who pass it on unread.
packet dns_generic_record {
    name: dns_label_comp;
    type: uint16 variant dns_type;
    class: uint16 variant dns_class;
    ttl: uint32 default(0);
    length: uint16;
    rdata: byte[length];
}

/// A range of addresses in an APL record (RFC 3123, section 4).
packet dns_address_prefix {
    /// 1 is IPv4, and 2 is IPv6.
    family: uint16;
    prefix_length: byte;
    negated: bit[1] default(false);
    length: bit[7];
    /// The address without its trailing zero bytes.
    prefix_bytes: byte[length];
}
