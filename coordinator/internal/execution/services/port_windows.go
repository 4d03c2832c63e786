package services

// reservePort does nothing, as Windows gives its ports out in turn.
func reservePort(string) (release func()) { return func() {} }
