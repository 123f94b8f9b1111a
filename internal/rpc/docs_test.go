package rpc

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
)

// rows returns the cells of the page's table rows, by their first cell.
func rows(t *testing.T) map[string][]string {
	page, err := os.ReadFile("../../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string][]string{}
	for line := range strings.Lines(string(page)) {
		if cells := strings.Split(strings.ReplaceAll(line, "`", ""), " | "); strings.HasPrefix(line, "| `") {
			rows[strings.TrimPrefix(cells[0], "| ")] = cells[1:]
		}
	}
	return rows
}

// members spells a struct's JSON members as the page does.
func members(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if tag := field.Tag.Get("json"); tag != "" && tag != "-" {
			names = append(names, strings.Replace(tag, ",omitzero", "?", 1))
		}
	}
	return names
}

func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Slice {
		return t.Elem().Name() + "[]"
	}
	return t.Name()
}

func TestThePageListsEveryMethod(t *testing.T) {
	rows := rows(t)
	for name, m := range methods() {
		row, listed := rows[name]
		delete(rows, name)
		if !listed {
			t.Errorf("the page lacks %s", name)
		}
		if !listed || !strings.HasPrefix(name, methodPrefix) {
			continue
		}
		signature := reflect.TypeOf(m.handler)
		params := slices.DeleteFunc(members(signature.In(2)), func(name string) bool { return name == "repo?" })
		if want := []string{strings.Join(params, ", "), typeName(signature.Out(0))}; !slices.Equal(row[:2], want) {
			t.Errorf("%s: the page says %q, the table %q", name, row[:2], want)
		}
	}
	for _, name := range []string{consentChanged, sessionChanged, output} {
		if rows[name] == nil {
			t.Errorf("the page lacks %s", name)
		}
		delete(rows, name)
	}
	for name := range rows {
		if strings.HasPrefix(name, methodPrefix) {
			t.Errorf("the page invents %s", name)
		}
	}
}

func TestThePageDeclaresEveryType(t *testing.T) {
	page, err := os.ReadFile("../../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string][]string{}
	code := regexp.MustCompile(`//.*`).ReplaceAllString(string(page), "")
	for _, block := range regexp.MustCompile(`interface (\w+) \{([^}]*)\}`).FindAllStringSubmatch(code, -1) {
		for _, member := range regexp.MustCompile(`(\w+\??):`).FindAllStringSubmatch(block[2], -1) {
			declared[block[1]] = append(declared[block[1]], member[1])
		}
	}
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		switch {
		case typ.Kind() == reflect.Slice, typ.Kind() == reflect.Pointer:
			check(typ.Elem())
		case typ.Kind() == reflect.Struct && typ.PkgPath() != "time":
			if want := members(typ); !slices.Equal(declared[typ.Name()], want) {
				t.Errorf("%s: the page says %q, the code %q", typ.Name(), declared[typ.Name()], want)
			}
			for _, field := range reflect.VisibleFields(typ) {
				if !field.Anonymous {
					check(field.Type)
				}
			}
		}
	}
	check(reflect.TypeFor[api.Output]())
	check(reflect.TypeFor[fault.Error]())
	for name, m := range methods() {
		if strings.HasPrefix(name, methodPrefix) {
			check(reflect.TypeOf(m.handler).Out(0))
		}
	}
}
