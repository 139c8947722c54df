package main

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// description gathers the lines of an API. A type of an internal package is part
// of it wherever an exported name leads there. Packages go by their names alone,
// so an internal one may move.
type description struct {
	lines []string
	seen  map[string]bool
}

func (d *description) add(format string, args ...any) {
	d.lines = append(d.lines, fmt.Sprintf(format, args...)+"\n")
}

func nameOf(o types.Object) string { return o.Pkg().Name() + "." + o.Name() }

func (d *description) addPackage(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		o := pkg.Scope().Lookup(name)
		if !o.Exported() {
			continue
		}
		switch o := o.(type) {
		case *types.Const:
			d.add("%s const %s = %s", nameOf(o), d.spell(o.Type()), o.Val().ExactString())
		case *types.Var:
			d.add("%s var %s", nameOf(o), d.spell(o.Type()))
		case *types.Func:
			d.add("%s %s", nameOf(o), d.spell(o.Type()))
		case *types.TypeName:
			if o.IsAlias() {
				d.add("%s = %s", nameOf(o), d.spell(o.Type()))
			} else {
				d.addType(o.Type().(*types.Named))
			}
		}
	}
}

func (d *description) addType(t *types.Named) {
	name := nameOf(t.Obj())
	if d.seen[name] {
		return
	}
	d.seen[name] = true
	switch under := t.Underlying().(type) {
	case *types.Struct:
		d.add("%s struct", name)
		if types.Comparable(t) {
			d.add("%s is comparable", name)
		}
		for field := range under.Fields() {
			if field.Exported() {
				d.add("%s.%s %s", name, field.Name(), d.spell(field.Type()))
			}
		}
	case *types.Interface:
		// A new method breaks whoever implements it, so all go on one line, unless nobody else can.
		if slices.ContainsFunc(slices.Collect(under.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			d.add("%s sealed interface", name)
		} else {
			d.add("%s %s", name, d.spell(under))
		}
		return
	default:
		d.add("%s %s", name, d.spell(under))
	}
	onValues := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		o, receiver := method.Obj(), "*"
		if onValues.Lookup(o.Pkg(), o.Name()) != nil {
			receiver = ""
		}
		if o.Exported() {
			d.add("%s.%s (%s) %s", name, o.Name(), receiver, d.spell(o.Type()))
		}
	}
}

// spell writes a type without aliases or the names of parameters, which may change.
func (d *description) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if pkg := t.Obj().Pkg(); pkg != nil && regexp.MustCompile(`zkd/(.*/)?internal/`).MatchString(pkg.Path()) {
			d.addType(t)
		}
	case *types.Pointer:
		return "*" + d.spell(t.Elem())
	case *types.Slice:
		return "[]" + d.spell(t.Elem())
	case *types.Map:
		return "map[" + d.spell(t.Key()) + "]" + d.spell(t.Elem())
	case *types.Signature:
		return strings.TrimSuffix(fmt.Sprintf("func(%s) (%s)", d.spellAll(t.Params(), t.Variadic()), d.spellAll(t.Results(), false)), " ()")
	case *types.Interface:
		var methods []string
		for m := range t.Methods() {
			methods = append(methods, m.Name()+" "+d.spell(m.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	return types.TypeString(types.Unalias(t), (*types.Package).Name)
}

func (d *description) spellAll(tuple *types.Tuple, variadic bool) string {
	var all []string
	for v := range tuple.Variables() {
		all = append(all, d.spell(v.Type()))
	}
	if variadic {
		all[len(all)-1] += "..."
	}
	return strings.Join(all, ", ")
}
