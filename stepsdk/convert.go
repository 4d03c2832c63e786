package stepsdk

import (
	"encoding"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/stepmesh/stepmesh/internal/duration"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

var durationType = reflect.TypeFor[time.Duration]()

// parser reads text into a value of one type.
type parser func(text string, into reflect.Value) error

func argumentConverter(t reflect.Type, p pattern.Parameter, types map[string]glue.Transform) (func(*stepv1.Argument) (reflect.Value, error), error) {
	if custom, ok := types[p.Type]; ok {
		if !custom.Result.AssignableTo(t) {
			return nil, fmt.Errorf("{%s} gives a %v, but the function takes a %v", p.Type, custom.Result, t)
		}
		return func(a *stepv1.Argument) (reflect.Value, error) {
			value, err := custom.Apply(a.GetGroup())
			if err != nil {
				err = fmt.Errorf("%q is not a valid {%s}: %w", a.GetGroup().GetValue(), p.Type, err)
			}
			return value, err
		}, nil
	}
	parse, err := parserFor(t)
	err = errors.Join(err, checkFit(t, p))
	if err != nil {
		return nil, err
	}
	return func(a *stepv1.Argument) (reflect.Value, error) {
		value := reflect.New(t).Elem()
		if text, present := pattern.Text(a); present {
			return value, parse(text, value)
		}
		return value, nil
	}, nil
}

// checkFit finds the types that a parameter would fail to fill, so that start-up can say so.
func checkFit(t reflect.Type, p pattern.Parameter) error {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	} else if p.Optional {
		return fmt.Errorf("its group may be absent, so take a *%v", t)
	}
	whole := slices.Contains([]string{"int", "byte", "short", "long", "biginteger"}, p.Type)
	fractional := slices.Contains([]string{"float", "double", "bigdecimal"}, p.Type)
	zero := reflect.Zero(t)
	switch {
	case (whole || fractional) && t == durationType:
		return fmt.Errorf("{%s} has no unit; use {duration} for a time.Duration", p.Type)
	case unmarshals(t):
		return nil
	case (whole || fractional) && t.Kind() == reflect.Bool, fractional && (zero.CanInt() || zero.CanUint()):
		return fmt.Errorf("{%s} does not fit a %v", p.Type, t)
	}
	return nil
}

func unmarshals(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// parserFor returns a parser whose errors name the text and the type.
func parserFor(t reflect.Type) (parser, error) {
	if t.Kind() == reflect.Pointer {
		parse, err := parserFor(t.Elem())
		return func(text string, into reflect.Value) error {
			into.Set(reflect.New(t.Elem()))
			return parse(text, into.Elem())
		}, err
	}
	parse := plainParser(t)
	if parse == nil {
		return nil, fmt.Errorf("text cannot be read as a %v; give it an UnmarshalText method, or declare a ParameterType", t)
	}
	return func(text string, into reflect.Value) error {
		err := parse(text, into)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, strconv.ErrRange):
			return fmt.Errorf("%s is out of range for %v", text, t)
		case errors.Is(err, strconv.ErrSyntax):
			return fmt.Errorf("%q is not a valid %v", text, t)
		default:
			return fmt.Errorf("%q is not a valid %v: %w", text, t, err)
		}
	}, nil
}

func plainParser(t reflect.Type) parser {
	switch zero := reflect.Zero(t); {
	case t == durationType:
		return through(duration.Parse)
	case t == reflect.TypeFor[big.Int]():
		return parseBigInt
	case unmarshals(t):
		return func(text string, into reflect.Value) error {
			return into.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
		}
	case t.Kind() == reflect.String:
		return through(func(text string) (string, error) { return text, nil })
	case t.Kind() == reflect.Bool:
		return through(strconv.ParseBool)
	case zero.CanInt():
		return through(func(text string) (int64, error) { return strconv.ParseInt(text, 10, t.Bits()) })
	case zero.CanUint():
		return through(func(text string) (uint64, error) { return strconv.ParseUint(text, 10, t.Bits()) })
	case zero.CanFloat():
		return through(func(text string) (float64, error) { return strconv.ParseFloat(text, t.Bits()) })
	default:
		return nil
	}
}

func through[V any](parse func(string) (V, error)) parser {
	return func(text string, into reflect.Value) error {
		value, err := parse(text)
		if err != nil {
			return err
		}
		into.Set(reflect.ValueOf(value).Convert(into.Type()))
		return nil
	}
}

// parseBigInt stands in for UnmarshalText, which reads 010 as octal.
func parseBigInt(text string, into reflect.Value) error {
	if _, ok := into.Addr().Interface().(*big.Int).SetString(text, 10); !ok {
		return strconv.ErrSyntax
	}
	return nil
}
