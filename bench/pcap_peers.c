/* The C peers of `cargo xtask bench flow`: reassembly by libnids, and a bare libpcap loop. */

#include <nids.h>
#include <pcap.h>
#include <stdio.h>
#include <string.h>

/* libnids follows three connections for every four buckets, and then evicts the oldest. */
enum { BUCKETS = 65536 };

static unsigned long long frames, connections, bytes, sum;

/* The work of every contender's data handler. */
static void take(const unsigned char *data, size_t len) {
    bytes += len;
    sum += data[len - 1];
}

static void take_new(const struct half_stream *half) {
    if (half->count_new > 0) {
        take((const unsigned char *)half->data, (size_t)half->count_new);
    }
}

static void on_stream(struct tcp_stream *stream, void **state) {
    (void)state;

    if (stream->nids_state == NIDS_JUST_EST) {
        connections++;
        stream->client.collect++;
        stream->server.collect++;
    } else if (stream->nids_state == NIDS_DATA) {
        take_new(&stream->client);
        take_new(&stream->server);
    }
}

static int reassemble(char *path) {
    static struct nids_chksum_ctl everyone = {.action = NIDS_DONT_CHKSUM};

    nids_params.filename = path;
    nids_params.n_tcp_streams = BUCKETS;
    nids_params.scan_num_hosts = 0;
    if (!nids_init()) {
        fprintf(stderr, "error: %s\n", nids_errbuf);
        return 1;
    }

    nids_register_chksum_ctl(&everyone, 1);
    nids_register_tcp(on_stream);
    nids_run();

    printf("connections %llu bytes %llu sum %llu\n", connections, bytes, sum);
    return 0;
}

static void on_frame(unsigned char *user, const struct pcap_pkthdr *header,
                     const unsigned char *frame) {
    (void)user;

    frames++;
    if (header->caplen > 0) {
        take(frame, header->caplen);
    }
}

static int only_read(const char *path) {
    char error[PCAP_ERRBUF_SIZE];
    pcap_t *capture = pcap_open_offline(path, error);

    if (capture == NULL || pcap_loop(capture, -1, on_frame, NULL) != 0) {
        fprintf(stderr, "error: %s\n", capture == NULL ? error : pcap_geterr(capture));
        return 1;
    }
    pcap_close(capture);

    printf("frames %llu sum %llu\n", frames, sum);
    return 0;
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "libnids") == 0) {
        return reassemble(argv[2]);
    }
    if (argc == 3 && strcmp(argv[1], "libpcap") == 0) {
        return only_read(argv[2]);
    }

    fputs("Usage: pcap_peers libnids|libpcap CAPTURE\n", stderr);
    return 2;
}
