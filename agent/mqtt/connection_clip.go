package mqtt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
)

const (
	// maxPreamble is the most that a packet holds before its payload: a topic with its length, and an id.
	maxPreamble = 2 + 65535 + 2
	// maxLength is the most that MQTT can state.
	maxLength = 1<<28 - 1
)

// clipped cuts short the packets that are too long. Any client may publish 256 MB,
// and paho would either hold it all or hang up, again and again if it is retained.
// What is left of such a payload is still past the limit, for its reader to refuse.
type clipped struct {
	net.Conn
	from  *bufio.Reader
	limit uint64
	// header and then pass bytes are handed on of the present packet, and skip bytes are not.
	header     []byte
	pass, skip uint64
}

func clip(socket net.Conn, maxPayload uint64) *clipped {
	return &clipped{Conn: socket, from: bufio.NewReader(socket), limit: maxPreamble + maxPayload + 1}
}

func (c *clipped) Read(p []byte) (int, error) {
	if len(c.header) == 0 && c.pass == 0 {
		if err := c.next(); err != nil {
			return 0, err
		}
	}
	if len(c.header) > 0 {
		n := copy(p, c.header)
		c.header = c.header[n:]
		return n, nil
	}
	n, err := c.from.Read(p[:min(uint64(len(p)), c.pass)])
	c.pass -= uint64(n)
	return n, err
}

func (c *clipped) next() error {
	if _, err := c.from.Discard(int(c.skip)); err != nil {
		return err
	}
	kind, err := c.from.ReadByte()
	if err != nil {
		return err
	}
	length, err := binary.ReadUvarint(c.from)
	if err != nil || length > maxLength {
		return errors.Join(err, io.ErrUnexpectedEOF)
	}
	c.pass = min(length, c.limit)
	c.header, c.skip = binary.AppendUvarint([]byte{kind}, c.pass), length-c.pass
	return nil
}
