/// What a parameter of an SVCB or HTTPS record sets (RFC 9460, section 14.3.2).
variant dns_service_key: uint16 {
    | 0 -> Mandatory
    | 1 -> Alpn
    | 2 -> NoDefaultAlpn
    | 3 -> Port
    | 4 -> Ipv4Hint
    | 5 -> Ech
    | 6 -> Ipv6Hint
    /// RFC 9461, section 5.
    | 7 -> DohPath
}

/// A parameter of an SVCB or HTTPS record (RFC 9460, section 2.2). One with an irregular length is `Other`.
packet dns_service_parameter {
    key: uint16 variant dns_service_key;
    length: uint16;
    classify (key) size(length) {
    /// RFC 9460, section 8.
    | Mandatory when (length % 2 == 0) ->
        keys: array size(remaining()) { mandatory_key: uint16 variant dns_service_key; };
    /// RFC 9460, section 7.1.
    | Alpn ->
        protocols: array size(remaining()) { protocol: string8; };
    | NoDefaultAlpn when (length == 0) -> ();
    /// RFC 9460, section 7.2.
    | Port when (length == 2) ->
        port: uint16;
    /// RFC 9460, section 7.3.
    | Ipv4Hint when (length % 4 == 0) ->
        addresses: array size(remaining()) { address: ipv4_address; };
    | Ipv6Hint when (length % 16 == 0) ->
        addresses: array size(remaining()) { address: ipv6_address; };
    | _ ->
        data: byte[remaining()];
    }
}

/// A parameter of any key with its value as bytes, as `key1=…` gives it (RFC 9460, section 2.1).
packet dns_generic_service_parameter {
    key: uint16 variant dns_service_key;
    length: uint16;
    data: byte[length];
}
