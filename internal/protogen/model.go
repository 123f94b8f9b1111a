package main

import (
	"fmt"
	"go/types"
	"strings"
)

// protocol is all that the product adds to LSP.
type protocol struct {
	methods       []message
	notifications []message
	types         []*declaration // in the order of their names
}

// message is a method or a notification.
type message struct {
	name    string // less its "tyba/"
	doc     string
	heading string // set on the first method of a section
	params  types.Type
	result  types.Type // nil for a notification
}

// declaration is a named type: an object, or a choice among strings.
type declaration struct {
	name    string
	doc     string
	extends []*declaration
	members []member
	values  []value
}

type member struct {
	name     string
	doc      string
	typ      types.Type
	optional bool
}

type value struct{ text, doc string }

// label is the member's name, marked if it may be absent, as both languages write it.
func (m member) label() string {
	if m.optional {
		return m.name + "?"
	}
	return m.name
}

// allMembers includes those that the declaration inherits.
func (d *declaration) allMembers() []member {
	var all []member
	for _, parent := range d.extends {
		all = append(all, parent.allMembers()...)
	}
	return append(all, d.members...)
}

// renamed holds the types whose Go names would clash, or say too little, without their package.
var renamed = map[string]string{"fault.Error": "FaultData", "fault.Code": "FaultCode"}

func nameOf(t *types.Named) string {
	if name, ok := renamed[t.Obj().Pkg().Name()+"."+t.Obj().Name()]; ok {
		return name
	}
	return t.Obj().Name()
}

// dialect is how one language spells types.
type dialect struct {
	prefix     string // of a declared name
	integer    string
	dictionary string // a format for the type of the values
	nothing    string // the params of a method that takes none
}

func (d dialect) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return d.spell(t.Elem())
	case *types.Slice:
		return d.spell(t.Elem()) + "[]"
	case *types.Array:
		return d.spell(t.Elem()) + "[]"
	case *types.Map:
		return fmt.Sprintf(d.dictionary, d.spell(t.Elem()))
	case *types.Named:
		if t.String() == "time.Time" {
			return "string"
		}
		if isDeclared(t) {
			return d.prefix + nameOf(t)
		}
		return d.spell(t.Underlying())
	case *types.Struct:
		if t.NumFields() == 0 {
			return d.nothing
		}
	case *types.Basic:
		switch {
		case t.Info()&types.IsString != 0:
			return "string"
		case t.Info()&types.IsBoolean != 0:
			return "boolean"
		case t.Info()&types.IsInteger != 0:
			return d.integer
		case t.Info()&types.IsFloat != 0:
			return "number"
		}
	}
	panic(fmt.Sprintf("the protocol cannot carry %s; declare it in package api", t))
}

// parents lists the types that a declaration extends, after the word that introduces them.
func (d *declaration) parents(introduction string, language dialect) string {
	var names []string
	for _, parent := range d.extends {
		names = append(names, language.prefix+parent.name)
	}
	return after(introduction, strings.Join(names, ", "))
}

// after puts a separator before a text, unless the text is empty.
func after(separator, text string) string {
	if text == "" {
		return ""
	}
	return separator + text
}
