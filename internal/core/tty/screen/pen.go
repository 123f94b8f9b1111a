package screen

import (
	"strconv"

	"github.com/charmbracelet/x/ansi"
)

// pen is how text is drawn. The zero value is plain.
type pen struct {
	link                                *string // an OSC 8 command
	foreground, background, underlining colour
	attributes                          uint16 // bit n is SGR n, for n up to 9
	underline                           uint8  // the n of SGR 4:n
	overline                            bool
}

// colour is zero for the default, the SGR code of one of the sixteen basic
// colours, or one of these kinds with its value.
type colour uint32

const (
	indexed colour = 1 << 24
	direct  colour = 2 << 24
)

// apply follows an SGR sequence.
func (p *pen) apply(params ansi.Params) {
	if len(params) == 0 {
		*p = pen{link: p.link}
	}
	for len(params) > 0 {
		n := argumentCount(params)
		p.set(params[0].Param(0), params[1:1+n])
		params = params[1+n:]
	}
}

// argumentCount is how many parameters belong to the first: those joined to it
// by colons, or the parts of a colour.
func argumentCount(params ansi.Params) int {
	n := 0
	for n+1 < len(params) && params[n].HasMore() {
		n++
	}
	if code := params[0].Param(0); n > 0 || code != 38 && code != 48 && code != 58 {
		return n
	}
	if param(params, 1) == 2 {
		return min(4, len(params)-1)
	}
	return min(2, len(params)-1)
}

func (p *pen) set(code int, args ansi.Params) {
	switch {
	case code == 0:
		*p = pen{link: p.link}
	case code == 4 && len(args) > 0:
		p.underline = uint8(param(args, 0))
	case code == 4:
		p.underline = 1
	case code == 21:
		p.underline = 2
	case code == 24:
		p.underline = 0
	case code <= 9:
		p.attributes |= 1 << code
	case code == 22:
		p.attributes &^= 1<<1 | 1<<2
	case code == 25:
		p.attributes &^= 1<<5 | 1<<6
	case code == 23, 27 <= code && code <= 29:
		p.attributes &^= 1 << (code - 20)
	case code == 53, code == 55:
		p.overline = code == 53
	case 30 <= code && code <= 39, 90 <= code && code <= 97:
		p.foreground = readColour(code, args)
	case 40 <= code && code <= 49, 100 <= code && code <= 107:
		p.background = readColour(code, args)
	case code == 58, code == 59:
		p.underlining = readColour(code, args)
	}
}

func readColour(code int, args ansi.Params) colour {
	part := func(i int) colour { return colour(uint8(param(args, i))) }
	switch n := len(args); {
	case code%10 < 8:
		return colour(code)
	case code%10 == 8 && part(0) == 5:
		return indexed | part(1)
	case code%10 == 8 && part(0) == 2 && n >= 4: // a colour space may come first
		return direct | part(n-3)<<16 | part(n-2)<<8 | part(n-1)
	}
	return 0
}

// appendChange appends the bytes that turn the pen from into p.
func (p pen) appendChange(out []byte, from pen) []byte {
	if p.link != from.link {
		command := "8;;"
		if p.link != nil {
			command = *p.link
		}
		out = appendOSC(out, command)
	}
	from.link = p.link
	if p == from {
		return out
	}
	out = append(out, "\x1b[0"...)
	for code := 1; p.attributes>>code != 0; code++ {
		if p.attributes&(1<<code) != 0 {
			out = appendParams(out, code)
		}
	}
	if p.underline > 0 {
		out = appendParams(out, 4)
	}
	if p.underline > 1 {
		out = strconv.AppendInt(append(out, ':'), int64(p.underline), 10)
	}
	if p.overline {
		out = appendParams(out, 53)
	}
	out = p.foreground.appendTo(out, 38)
	out = p.background.appendTo(out, 48)
	return append(p.underlining.appendTo(out, 58), 'm')
}

func (c colour) appendTo(out []byte, code int) []byte {
	switch {
	case c&direct != 0:
		return appendParams(out, code, 2, int(c>>16&0xff), int(c>>8&0xff), int(c&0xff))
	case c&indexed != 0:
		return appendParams(out, code, 5, int(c&0xff))
	case c != 0:
		return appendParams(out, int(c))
	}
	return out
}

func appendParams(out []byte, params ...int) []byte {
	for _, n := range params {
		out = strconv.AppendInt(append(out, ';'), int64(n), 10)
	}
	return out
}
