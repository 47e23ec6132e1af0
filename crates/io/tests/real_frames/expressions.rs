//! Filters to try: a list, and random ones.

const LIST: &str = include_str!("filters.txt");

pub(crate) fn listed() -> impl Iterator<Item = &'static str> {
    LIST.lines().filter(|line| !line.is_empty())
}

pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        words.split(' ').nth(self.below(words.split(' ').count())).unwrap()
    }

    pub(crate) fn filter(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 4 } else { 12 }) {
            0 | 1 => listed().nth(self.below(listed().count())).unwrap().into(),
            2 => self.qualified(),
            3 => {
                let sign = self.word("< <= = == != >= >");
                format!("{} {sign} {}", self.arithmetic(3), self.arithmetic(1))
            }
            4 | 5 => format!("{} {}", self.word("not !"), self.filter(depth - 1)),
            6 => format!("({})", self.filter(depth - 1)),
            _ => {
                let join = self.word("and or && ||");
                format!("{} {join} {}", self.filter(depth - 1), self.filter(depth - 1))
            }
        }
    }

    fn qualified(&mut self) -> String {
        let (protocols, kind, values) = [
            ("  ip arp", "net", "10 192.168 172.16.0.0/12 0.0.0.0/1 224.0.0.0/3 128.0.0.0/2"),
            (" ip6", "net", "fe80::/10 2001::/16 ff02::/16 ::/0 3ffe:507::/32"),
            ("  tcp udp", "port", "80 53 443 22 67 123 179"),
            ("  tcp udp", "portrange", "0-1023 1024-65535 50000-40000 53-80"),
        ][self.below(4)];

        let direction = ["", "src", "dst", "src or dst", "src and dst"][self.below(5)];
        let mut text = format!("{} {direction} {kind} {}", self.word(protocols), self.word(values));
        for _ in 0..self.below(3) {
            text +=
                &format!(" {} {} {}", self.word("and or"), self.word("  not"), self.word(values));
        }
        text
    }

    fn arithmetic(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 4 } else { 10 }) {
            0 => self.word("0 1 2 5 8 15 0x40 017 200 0xff00 tcp-ack len len").into(),
            1..=4 => {
                let protocol = self.word("ether link ip ip ip6 arp tcp tcp udp icmp icmp6");
                let index = match self.below(4) {
                    0 if depth > 0 => self.arithmetic(depth - 1),
                    _ => self.below(30).to_string(),
                };
                format!("{protocol}[{index}{}]", self.word("  :1 :2 :4"))
            }
            5 => format!("{}({})", self.word("  -"), self.arithmetic(depth - 1)),
            _ => {
                let sign = self.word("+ - * / % & & | ^ << >>");
                format!("{} {sign} {}", self.arithmetic(depth - 1), self.arithmetic(depth - 1))
            }
        }
    }
}
