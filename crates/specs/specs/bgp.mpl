/// A message of the Border Gateway Protocol, version 4 (RFC 4271, section 4.1).
///
/// `four_byte_as` says that both speakers have announced the `FourByteAs` capability (RFC 6793, section 4.1).
packet bgp(bool four_byte_as recall(agreed.bgp_four_byte_as) default(true)) {
    // A few bytes from the middle of a stream should not pass for the start of a marker.
    require(peek(byte) == 0xff);
    marker: byte[16] const("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff");
    /// The length of the whole message. Above 4,096 it needs the `ExtendedMessage` capability (RFC 8654).
    length: uint16 min(19);
    type: byte variant { | 1 -> Open | 2 -> Update | 3 -> Notification | 4 -> Keepalive | 5 -> RouteRefresh };
    classify (type) size(length - 19) {
    /// RFC 4271, section 4.2.
    | Open ->
        version: byte default(4);
        /// 23456 if the number needs four bytes; the `FourByteAs` capability then has it.
        asn: uint16;
        /// In seconds.
        hold_time: uint16 default(90);
        router_id: ipv4_address;
        parameters_length: byte;
        remember(bgp_four_byte_as = false);
        parameters: array size(parameters_length) { parameter: packet bgp_parameter(); };
    /// RFC 4271, section 4.3. One with nothing in it ends the first exchange of routes (RFC 4724, section 2).
    | Update ->
        withdrawn_length: uint16;
        withdrawn: array size(withdrawn_length) { route: packet bgp_ipv4_route(); };
        attributes_length: uint16;
        attributes: array size(attributes_length) { attribute: packet bgp_attribute(four_byte_as); };
        /// The network layer reachability information.
        announced: array size(remaining()) { route: packet bgp_ipv4_route(); };
    /// RFC 4271, section 4.5.
    | Notification ->
        code: byte variant {
            | 1 -> HeaderError
            | 2 -> OpenError
            | 3 -> UpdateError
            | 4 -> HoldTimerExpired
            | 5 -> StateMachineError
            | 6 -> Cease
            /// RFC 7313, section 5.
            | 7 -> RouteRefreshError
        };
        subcode: byte default(0);
        data: byte[remaining()] default("");
    /// RFC 4271, section 4.4.
    | Keepalive -> ();
    /// RFC 2918, section 3.
    | RouteRefresh ->
        afi: uint16 variant bgp_afi;
        /// RFC 7313, section 3.2.
        subtype: byte variant { | 0 => Request | 1 -> Begin | 2 -> End };
        safi: byte variant bgp_safi;
        /// Outbound route filters (RFC 5291, section 4).
        filters: byte[remaining()] default("");
    | _ ->
        data: byte[remaining()];
    }
}

// Where the `Open` messages were missed, both widths are tried: an AS path rarely makes sense both ways.
bind tcp_port[179] -> bgp(true) repeat;
bind tcp_port[179] -> bgp(false) repeat;

/// An address family, from IANA's registry (RFC 4760, section 3).
variant bgp_afi: uint16 { | 1 => Ipv4 | 2 -> Ipv6 | 25 -> L2vpn | 16388 -> LinkState }

/// What kind of routes within an address family (RFC 4760, section 6).
variant bgp_safi: byte {
    | 1 => Unicast
    | 2 -> Multicast
    | 4 -> Labeled
    | 5 -> MulticastVpn
    | 65 -> Vpls
    | 70 -> Evpn
    | 71 -> LinkState
    | 73 -> SrPolicy
    | 128 -> Vpn
    | 132 -> RouteTarget
    | 133 -> FlowSpec
    | 134 -> FlowSpecVpn
}

/// An IPv4 destination (RFC 4271, section 4.3).
packet bgp_ipv4_route {
    /// In bits.
    prefix_length: byte max(32);
    /// As many bytes of the address as the prefix needs.
    ipv4_prefix: byte[(prefix_length + 7) / 8];
}

/// An IPv6 destination (RFC 4760, section 5).
packet bgp_ipv6_route {
    /// In bits.
    prefix_length: byte max(128);
    /// As many bytes of the address as the prefix needs.
    ipv6_prefix: byte[(prefix_length + 7) / 8];
}
