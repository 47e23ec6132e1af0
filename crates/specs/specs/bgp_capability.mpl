/// An optional parameter of an `Open` message (RFC 4271, section 4.2).
packet bgp_parameter {
    kind: byte variant { | 1 -> Authentication | 2 -> Capabilities };
    length: byte;
    classify (kind) size(length) {
    /// RFC 5492, section 4.
    | Capabilities ->
        capabilities: array size(remaining()) { capability: packet bgp_capability(); };
    | _ ->
        data: byte[remaining()];
    }
}

/// Something that a speaker can do (RFC 5492, section 4). One with an irregular length is `Other`.
packet bgp_capability {
    kind: byte variant {
        | 1 -> Multiprotocol
        | 2 -> RouteRefresh
        | 3 -> OutboundFilters
        | 5 -> ExtendedNextHop
        | 6 -> ExtendedMessage
        | 7 -> Bgpsec
        | 8 -> MultipleLabels
        | 9 -> Role
        | 64 -> GracefulRestart
        | 65 -> FourByteAs
        | 67 -> Dynamic
        | 69 -> AddPath
        | 70 -> EnhancedRouteRefresh
        | 71 -> LongLivedRestart
        | 73 -> Fqdn
        | 128 -> OldRouteRefresh
    };
    length: byte;
    classify (kind) size(length) {
    /// RFC 4760, section 8.
    | Multiprotocol when (length == 4) ->
        afi: uint16 variant bgp_afi;
        reserved: byte default(0);
        safi: byte variant bgp_safi;
    /// RFC 2918, section 2.
    | RouteRefresh when (length == 0) -> ();
    /// RFC 8950, section 4.
    | ExtendedNextHop when (length % 6 == 0) ->
        encodings: array size(remaining()) {
            afi: uint16 variant bgp_afi;
            /// The number takes two bytes here, of which this is the first.
            reserved: byte default(0);
            safi: byte variant bgp_safi;
            next_hop_afi: uint16 variant bgp_afi;
        };
    /// RFC 9234, section 4.1.
    | Role when (length == 1) ->
        role: byte variant {
            | 0 -> Provider
            | 1 -> RouteServer
            | 2 -> RouteServerClient
            | 3 -> Customer
            | 4 -> Peer
        };
    /// RFC 4724, section 3.
    | GracefulRestart when (length % 4 == 2) ->
        restarted: bit[1] default(false);
        /// Routes outlast a `Notification` too (RFC 8538, section 2).
        notification: bit[1] default(false);
        reserved: bit[2] default(0);
        /// In seconds.
        restart_time: bit[12];
        restart_families: array size(remaining()) {
            afi: uint16 variant bgp_afi;
            safi: byte variant bgp_safi;
            /// Forwarding went on during the restart.
            forwarding: bit[1] default(false);
            reserved: bit[7] default(0);
        };
    /// RFC 6793, section 3.
    | FourByteAs when (length == 4) ->
        asn: uint32;
        remember(bgp_four_byte_as = true);
    /// RFC 7911, section 4.
    | AddPath when (length % 4 == 0) ->
        add_path_families: array size(remaining()) {
            afi: uint16 variant bgp_afi;
            safi: byte variant bgp_safi;
            direction: byte variant { | 1 -> Receive | 2 -> Send | 3 -> Both };
        };
    | _ ->
        data: byte[remaining()] default("");
    }
}
