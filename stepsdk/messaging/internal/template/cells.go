package template

import (
	"encoding/json"
	"slices"
)

// Typed gives each [Cell] in a JSON body its type, and leaves out the fields whose cells are empty.
// typesAt, unless it is nil, names the JSON Schema types at a path, in which "" stands for an item of a list.
func Typed(value any, typesAt func(path []string) []string) any {
	if typesAt == nil {
		typesAt = func([]string) []string { return nil }
	}
	return typed(value, nil, typesAt)
}

func typed(value any, path []string, typesAt func([]string) []string) any {
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{}
		for name, field := range value {
			if field != Cell("") {
				object[name] = typed(field, append(slices.Clip(path), name), typesAt)
			}
		}
		return object
	case []any:
		list := []any{}
		for _, item := range value {
			list = append(list, typed(item, append(slices.Clip(path), ""), typesAt))
		}
		return list
	case Cell:
		return typedCell(string(value), typesAt(path))
	}
	return value
}

func typedCell(text string, types []string) any {
	value, err := ParseJSON(text)
	if err != nil || slices.Contains(types, "string") {
		return text
	}
	switch value.(type) {
	case nil, bool, json.Number:
		return value
	case string:
		return text
	}
	if slices.Contains(types, "array") || slices.Contains(types, "object") {
		return value
	}
	return text
}
