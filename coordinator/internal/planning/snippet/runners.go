package snippet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var goTypes = map[kind]string{whole: "int", fraction: "float64"}

func declareInGo(p parameter, name string) string {
	return name + " " + cmp.Or(goTypes[p.kind], "string")
}

func forSDK(d draft) string {
	arguments := slices.Concat([]string{"t *stepsdk.T"}, d.arguments(declareInGo, "table stepsdk.Table", "doc stepsdk.DocString"))
	expression := d.expression()
	options := ""
	if strings.HasPrefix(expression, "^") || strings.HasSuffix(expression, "$") {
		options += ", stepsdk.Expression()"
	}
	if d.repeatable() {
		options += ", stepsdk.Repeatable()"
	}
	return fmt.Sprintf("team.Step(%q, func(%s) error {\n\treturn t.Pending(\"not written yet\")\n}%s)", expression, strings.Join(arguments, ", "), options)
}

var groups = map[kind]string{whole: `(-?\d+)`, fraction: `(-?\d+(?:\.\d+)?)`, word: `(\S+)`, anything: `(.*)`}

func group(p parameter, _ string) string {
	if p.kind != quoted {
		return groups[p.kind]
	}
	quote := p.written[:1]
	if strings.Count(p.written, quote) > 2 {
		return quote + "(.*)" + quote
	}
	return quote + "([^" + quote + "]*)" + quote
}

func forGodog(d draft) string {
	d = d.withCommasAsText()
	regex := "^" + d.pattern(regexp.QuoteMeta, group) + "$"
	literal := strconv.Quote(regex)
	if strconv.CanBackquote(regex) {
		literal = "`" + regex + "`"
	}
	arguments := d.arguments(declareInGo, "table *godog.Table", "doc *godog.DocString")
	code := fmt.Sprintf("ctx.Step(%s, func(%s) error {\n\treturn godog.ErrPending\n})", literal, strings.Join(arguments, ", "))
	if d.repeatable() {
		return fmt.Sprintf("// Give godogsteps.Mount the option godogsteps.With(%s, stepsdk.Repeatable())\n%s", literal, code)
	}
	return code
}

// quote writes a string literal that Python, Java and JavaScript read alike.
func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// Every string can be encoded.
	_ = encoder.Encode(text)
	return strings.TrimSpace(out.String())
}

// singleQuote writes one for Python and JavaScript, in which a double quote needs no backslash.
func singleQuote(text string) string {
	literal := quote(text)
	return "'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(literal[1:len(literal)-1]) + "'"
}

var parseTypes = map[kind]string{whole: ":d", fraction: ":g", word: ":S"}

// field is for behave's default matcher, whose fields match no empty text.
func field(p parameter, name string) string {
	if p.kind != quoted {
		return "{" + name + parseTypes[p.kind] + "}"
	}
	if len(p.written) == len(`""`) {
		return p.written
	}
	return p.written[:1] + "{" + name + "}" + p.written[:1]
}

func forBehave(d draft) string {
	d = d.withCommasAsText()
	arguments := []string{"context"}
	for i, p := range d.parameters {
		if field(p, "") != p.written {
			arguments = append(arguments, argumentName(i))
		}
	}
	decorator := strings.ToLower(d.keyword())
	if d.step.GetKeywordType() == stepv1.KeywordType_KEYWORD_TYPE_UNSPECIFIED {
		decorator = "step"
	}
	imports := "from behave.api.pending_step import StepNotImplementedError\n\n"
	options := ""
	if d.repeatable() {
		imports += "import stepmesh\n\n"
		options = "@stepmesh.options(repeatable=True)\n"
	}
	format := d.pattern(strings.NewReplacer("{", "{{", "}", "}}").Replace, field)
	return fmt.Sprintf("%s@%s(%s)\n%sdef %s(%s):\n    raise StepNotImplementedError('not written yet')",
		imports, decorator, singleQuote(format), options, d.functionName(), strings.Join(arguments, ", "))
}

// javaTypes returns the parameter's type in an expression, and in Java.
func javaTypes(p parameter) (inExpression, inJava string) {
	switch {
	case p.kind == whole && p.fitsInt():
		return "int", "int"
	case p.kind == whole:
		return "long", "long"
	case p.kind == fraction:
		return "double", "double"
	}
	return string(p.kind), "String"
}

// forJVM has whole names, as an import could not be pasted with the method.
func forJVM(d draft) string {
	expression := d.pattern(escapeExpression, func(p parameter, _ string) string {
		name, _ := javaTypes(p)
		return "{" + name + "}"
	})
	// Cucumber-JVM takes an expression with an anchor for a regular one. An optional space keeps it from being one.
	if strings.HasPrefix(expression, "^") {
		expression = "( )" + expression
	}
	if strings.HasSuffix(expression, "$") {
		expression += "( )"
	}
	declare := func(p parameter, name string) string {
		_, javaType := javaTypes(p)
		return javaType + " " + name
	}
	arguments := d.arguments(declare, "io.cucumber.datatable.DataTable table", "String docString")
	annotations := fmt.Sprintf("@io.cucumber.java.en.%s(%s)\n", d.keyword(), quote(expression))
	if d.repeatable() {
		annotations += "@io.github.stepmesh.Repeatable\n"
	}
	return fmt.Sprintf("%spublic void %s(%s) {\n  throw new io.cucumber.java.PendingException();\n}", annotations, d.functionName(), strings.Join(arguments, ", "))
}

func forJavaScript(d draft) string {
	arguments := d.arguments(func(_ parameter, name string) string { return name }, "table", "docString")
	return cucumberJS(d, "{ repeatable: true }", arguments)
}

func forTypeScript(d draft) string {
	declare := func(p parameter, name string) string {
		if p.kind == whole || p.kind == fraction {
			return name + ": number"
		}
		return name + ": string"
	}
	arguments := d.arguments(declare, "table: import('@cucumber/cucumber').DataTable", "docString: string")
	code := cucumberJS(d, "options({ repeatable: true })", arguments)
	if d.repeatable() {
		return "import { options } from 'stepmesh-cucumber-js';\n\n" + code
	}
	return code
}

func cucumberJS(d draft, repeatable string, arguments []string) string {
	options := ""
	if d.repeatable() {
		options = repeatable + ", "
	}
	return fmt.Sprintf("%s(%s, %sfunction (%s) {\n  return 'pending';\n});", d.keyword(), singleQuote(d.expression()), options, strings.Join(arguments, ", "))
}
