package osdp

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"slices"
)

// The types of security block.
const (
	blockChallenge        = 0x11
	blockReaderCryptogram = 0x12
	blockPanelCryptogram  = 0x13
	blockFirstMAC         = 0x14
	blockCommand          = 0x15
	blockReply            = 0x16
	blockSecretCommand    = 0x17
	blockSecretReply      = 0x18
)

const (
	keySize    = 16
	randomSize = 8
	macSize    = 4
	padMark    = 0x80
)

// defaultKey is printed in the standard, so it keeps nothing secret.
const defaultKey = "0123456789:;<=>?"

// session is one end of a Secure Channel. Each message is chained to the one
// before it, which went the other way.
type session struct {
	enc, mac1, mac2                   cipher.Block
	readerCryptogram, panelCryptogram []byte
	received, sent                    []byte // the last full MAC of each direction
}

func newSession(key, panelRandom, readerRandom []byte) *session {
	derive := func(a, b byte) cipher.Block {
		return newCipher(encrypt(newCipher(key), slices.Concat([]byte{a, b}, panelRandom[:6], make([]byte, 8))))
	}
	s := &session{enc: derive(1, 0x82), mac1: derive(1, 1), mac2: derive(1, 2)}
	s.readerCryptogram = encrypt(s.enc, slices.Concat(panelRandom, readerRandom))
	s.panelCryptogram = encrypt(s.enc, slices.Concat(readerRandom, panelRandom))
	s.sent = encrypt(s.mac2, encrypt(s.mac1, s.panelCryptogram))
	return s
}

// open checks a frame's MAC, and returns its message in the clear.
func (s *session) open(f frame) (message, bool) {
	mac := s.sign(s.sent, f.signed())
	if subtle.ConstantTimeCompare(mac[:macSize], f.mac) != 1 {
		return message{}, false
	}
	s.received = mac
	// Some panels call a message encrypted though it has no data.
	if f.blockType() < blockSecretCommand || len(f.data) == 0 {
		return f.message, true
	}
	if len(f.data)%aes.BlockSize != 0 {
		return message{}, false
	}
	data := make([]byte, len(f.data))
	cipher.NewCBCDecrypter(s.enc, invert(s.sent)).CryptBlocks(data, f.data)
	data, padded := bytes.CutSuffix(bytes.TrimRight(data, "\x00"), []byte{padMark})
	return message{f.code, data}, padded
}

// seal encrypts and signs a frame. Sealing another before the next open takes the first one back.
func (s *session) seal(f frame) frame {
	kind := byte(blockCommand)
	if f.address&fromPD != 0 {
		kind = blockReply
	}
	if len(f.data) > 0 {
		kind += blockSecretCommand - blockCommand
		f.data = pad(f.data)
		cipher.NewCBCEncrypter(s.enc, invert(s.received)).CryptBlocks(f.data, f.data)
	}
	f.block = []byte{kind}
	s.sent = s.sign(s.received, f.signed())
	f.mac = s.sent[:macSize]
	return f
}

// sign is a CBC-MAC whose last block has a key of its own.
func (s *session) sign(previous, b []byte) []byte {
	if len(b)%aes.BlockSize != 0 {
		b = pad(b)
	}
	mac := bytes.Clone(previous)
	for ; len(b) > 0; b = b[aes.BlockSize:] {
		key := s.mac1
		if len(b) == aes.BlockSize {
			key = s.mac2
		}
		subtle.XORBytes(mac, mac, b[:aes.BlockSize])
		key.Encrypt(mac, mac)
	}
	return mac
}

func pad(b []byte) []byte {
	return slices.Concat(b, []byte{padMark}, make([]byte, aes.BlockSize-1-len(b)%aes.BlockSize))
}

func invert(b []byte) []byte {
	inverse := make([]byte, len(b))
	for i, c := range b {
		inverse[i] = ^c
	}
	return inverse
}

func encrypt(key cipher.Block, block []byte) []byte {
	out := make([]byte, aes.BlockSize)
	key.Encrypt(out, block)
	return out
}

func newCipher(key []byte) cipher.Block {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic(err) // every key here has keySize bytes
	}
	return block
}
