package access

import (
	"time"
)

// Guesses limits the guesses at passwords. It is safe for concurrent use.
type Guesses struct {
	// limits holds those from one place at one name, at one name, and from one place.
	limits [3]throttle
}

// NewGuesses returns limits that nobody has used up.
func NewGuesses() *Guesses {
	return &Guesses{[3]throttle{{Burst: 5, Interval: time.Minute}, {Burst: 30, Interval: time.Minute}, {Burst: 50, Interval: 10 * time.Second}}}
}

func keysOf(address, name string) [3]string {
	who := Hash(name)
	return [3]string{address + who, who, address}
}

// Try counts a guess from an address at a user's password. It returns how long to wait, or 0.
func (g *Guesses) Try(address, name string, now time.Time) time.Duration {
	for i, key := range keysOf(address, name) {
		wait := g.limits[i].Try(key, now)
		if wait > 0 {
			return wait
		}
	}
	return 0
}

// Forgive takes back a guess that was not wrong.
func (g *Guesses) Forgive(address, name string) {
	for i, key := range keysOf(address, name) {
		g.limits[i].Forgive(key)
	}
}
