package quorum_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/txnlog"
)

// go doc shows nothing of an aliased type but the alias's own comment.
func TestEachAliasDocumentsItsFieldsAndMethods(t *testing.T) {
	types := map[string]reflect.Type{}
	for _, value := range []any{
		quorum.Nobody, quorum.MakeZxid(0, 0), quorum.Entry{}, quorum.KindData, quorum.Block{}, quorum.Epochs{}, quorum.Blank,
		quorum.Member{}, quorum.Membership{}, quorum.Message{}, quorum.Codec{}, quorum.Looking, txnlog.DamageError{},
	} {
		types[reflect.TypeOf(value).Name()] = reflect.TypeOf(value)
	}
	for _, path := range []string{"types.go", "../txnlog/types.go", "../snapshot/types.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		require.NoError(t, err)
		for _, decl := range file.Decls {
			alias, ok := decl.(*ast.GenDecl)
			if !ok || alias.Tok != token.TYPE {
				continue
			}
			name := alias.Specs[0].(*ast.TypeSpec).Name.Name
			if name == "FS" { // callers only pass nil
				continue
			}
			require.Contains(t, types, name)
			for _, member := range exportedBy(types[name]) {
				require.Regexp(t, `\b`+member+`\b`, alias.Doc.Text(), "%s in %s", name, path)
			}
		}
	}
}

func exportedBy(t reflect.Type) (names []string) {
	for i := range reflect.PointerTo(t).NumMethod() {
		names = append(names, reflect.PointerTo(t).Method(i).Name)
	}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if t.Field(i).IsExported() {
			names = append(names, t.Field(i).Name)
		}
	}
	return names
}
