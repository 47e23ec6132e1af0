/// A DNS message (RFC 1035, section 4.1), also of multicast DNS (RFC 6762) and LLMNR (RFC 4795).
///
/// In an update, the four lists are zone, prerequisites, updates and additional data (RFC 2136, section 2).
packet dns origin {
    id: uint16;
    response: bit[1] default(false);
    opcode: bit[4] variant {
        | 0 => Query
        | 1 -> InverseQuery
        | 2 -> Status
        | 4 -> Notify
        | 5 -> Update
        | 6 -> Stateful
    };
    /// In LLMNR, the conflict flag.
    authoritative: bit[1] default(false);
    truncated: bit[1] default(false);
    /// In LLMNR, the tentative flag.
    recursion_desired: bit[1] default(false);
    recursion_available: bit[1] default(false);
    reserved: bit[1] default(false);
    /// RFC 4035, section 3.2.3.
    authentic_data: bit[1] default(false);
    /// RFC 4035, section 3.2.2.
    checking_disabled: bit[1] default(false);
    /// The low four bits of the response code. An OPT record holds the others.
    rcode: bit[4] variant {
        | 0 => NoError
        | 1 -> FormErr
        | 2 -> ServFail
        | 3 -> NxDomain
        | 4 -> NotImp
        | 5 -> Refused
        | 6 -> YxDomain
        | 7 -> YxRrset
        | 8 -> NxRrset
        | 9 -> NotAuth
        | 10 -> NotZone
    };
    // No more fit in 65,535 bytes, since a question takes at least 5 and a record 11. The limits
    // tell a header from bytes in the middle of a stream.
    question_count: uint16 max(13_104);
    answer_count: uint16 max(5956);
    authority_count: uint16 max(5956);
    additional_count: uint16 max(5956);
    questions: array(question_count) {
        name: dns_label_comp;
        type: uint16 variant dns_type;
        /// In multicast DNS, the top bit asks for a unicast response (RFC 6762, section 5.4).
        class: uint16 variant dns_class;
    };
    answers: array(answer_count) { record: packet dns_record(); };
    authorities: array(authority_count) { record: packet dns_record(); };
    additionals: array(additional_count) { record: packet dns_record(); };
}

bind udp_port[53, 5353, 5355] -> dns;

/// A DNS message with the length that precedes it on a stream (RFC 1035, section 4.2.2).
packet dns_tcp {
    /// No message is shorter than its header.
    length: uint16 min(12);
    data: byte[length];
}

bind tcp_port[53] -> dns_tcp repeat;
bind dns_tcp.data -> dns;

/// The class of a record or question (RFC 6895, section 3.2), spelled as in zone files.
variant dns_class: uint16 { | 1 => IN | 3 -> CH | 4 -> HS | 254 -> NONE | 255 -> ANY }

/// The type of a record or question (RFC 6895, section 3.1), spelled as in zone files.
variant dns_type: uint16 {
    | 1 -> A
    | 2 -> NS
    | 3 -> MD
    | 4 -> MF
    | 5 -> CNAME
    | 6 -> SOA
    | 7 -> MB
    | 8 -> MG
    | 9 -> MR
    | 10 -> NULL
    | 11 -> WKS
    | 12 -> PTR
    | 13 -> HINFO
    | 14 -> MINFO
    | 15 -> MX
    | 16 -> TXT
    | 17 -> RP
    | 18 -> AFSDB
    | 19 -> X25
    | 20 -> ISDN
    | 21 -> RT
    | 22 -> NSAP
    | 23 -> NSAP_PTR
    | 24 -> SIG
    | 25 -> KEY
    | 26 -> PX
    | 27 -> GPOS
    | 28 -> AAAA
    | 29 -> LOC
    | 30 -> NXT
    | 31 -> EID
    | 32 -> NIMLOC
    | 33 -> SRV
    | 34 -> ATMA
    | 35 -> NAPTR
    | 36 -> KX
    | 37 -> CERT
    | 38 -> A6
    | 39 -> DNAME
    | 40 -> SINK
    | 41 -> OPT
    | 42 -> APL
    | 43 -> DS
    | 44 -> SSHFP
    | 45 -> IPSECKEY
    | 46 -> RRSIG
    | 47 -> NSEC
    | 48 -> DNSKEY
    | 49 -> DHCID
    | 50 -> NSEC3
    | 51 -> NSEC3PARAM
    | 52 -> TLSA
    | 53 -> SMIMEA
    | 55 -> HIP
    | 56 -> NINFO
    | 57 -> RKEY
    | 58 -> TALINK
    | 59 -> CDS
    | 60 -> CDNSKEY
    | 61 -> OPENPGPKEY
    | 62 -> CSYNC
    | 63 -> ZONEMD
    | 64 -> SVCB
    | 65 -> HTTPS
    | 66 -> DSYNC
    | 67 -> HHIT
    | 68 -> BRID
    | 99 -> SPF
    | 100 -> UINFO
    | 101 -> UID
    | 102 -> GID
    | 103 -> UNSPEC
    | 104 -> NID
    | 105 -> L32
    | 106 -> L64
    | 107 -> LP
    | 108 -> EUI48
    | 109 -> EUI64
    | 249 -> TKEY
    | 250 -> TSIG
    | 251 -> IXFR
    | 252 -> AXFR
    | 253 -> MAILB
    | 254 -> MAILA
    | 255 -> ANY
    | 256 -> URI
    | 257 -> CAA
    | 258 -> AVC
    | 259 -> DOA
    | 260 -> AMTRELAY
    | 261 -> RESINFO
    | 262 -> WALLET
    | 32768 -> TA
    | 32769 -> DLV
}
