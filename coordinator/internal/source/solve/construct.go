package solve

import "slices"

// construct returns rows that cover all combinations when there are no rules, if algebra has any.
func construct(sizes []int, strength int) []Row {
	widest := slices.Max(sizes)
	if widest == 2 && strength == 2 {
		return fit(antichain(len(sizes)), sizes)
	}
	for order := max(widest, len(sizes)-1, strength); order <= 2*widest; order++ {
		if f := newField(order); f != nil {
			return fit(f.orthogonal(strength, len(sizes)), sizes)
		}
	}
	return nil
}

func fit(rows []Row, sizes []int) []Row {
	for _, row := range rows {
		for column, size := range sizes {
			row[column] %= size
		}
	}
	return rows
}

// antichain is the smallest pairwise array of binary columns, after Kleitman and Spencer:
// a row of zeros, and in each column ones in another half of the rows.
func antichain(columns int) []Row {
	for n := 4; ; n++ {
		rows := make([]Row, n)
		for r := range rows {
			rows[r] = make(Row, columns)
		}
		column := 0
		for ones := range subsets(n-1, (n+1)/2) {
			for _, r := range ones {
				rows[r+1][column] = 1
			}
			column++
			if column == columns {
				return rows
			}
		}
	}
}

// field is a finite field. An element is a polynomial, whose coefficients are its digits in base prime.
type field struct {
	prime, order int
	// powers are those of an element that generates all others, and logs is the reverse.
	powers, logs []int
}

// newField returns nil unless the order is a power of a prime.
func newField(order int) *field {
	f := &field{prime: 2, order: order, logs: make([]int, order)}
	for order%f.prime != 0 {
		f.prime++
	}
	top := 1
	for top*f.prime < order {
		top *= f.prime
	}
	if top*f.prime != order {
		return nil
	}
	// Try each value for the power of x that overflows, until x generates the field.
	for overflow := 1; overflow < order; overflow++ {
		f.powers = nil
		x := 1
		for x != 0 && !slices.Contains(f.powers, x) {
			f.logs[x] = len(f.powers)
			f.powers = append(f.powers, x)
			x = f.timesX(x, top, overflow)
		}
		if x == 1 && len(f.powers) == order-1 {
			return f
		}
	}
	return nil
}

func (f *field) timesX(a, top, overflow int) int {
	product := a % top * f.prime
	for range a / top {
		product = f.plus(product, overflow)
	}
	return product
}

func (f *field) plus(a, b int) int {
	sum := 0
	for digit := 1; digit < f.order; digit *= f.prime {
		sum += (a/digit + b/digit) % f.prime * digit
	}
	return sum
}

func (f *field) times(a, b int) int {
	if a == 0 || b == 0 {
		return 0
	}
	return f.powers[(f.logs[a]+f.logs[b])%(f.order-1)]
}

// orthogonal is Bush's array: a row for each polynomial, with its leading coefficient and its values.
func (f *field) orthogonal(strength, columns int) []Row {
	n := 1
	for range strength {
		n *= f.order
		if n > MaxRows {
			return nil
		}
	}
	rows := make([]Row, n)
	for r := range rows {
		rows[r] = make(Row, columns)
		rows[r][0] = r % f.order
		for x := range columns - 1 {
			digits := r
			for range strength {
				rows[r][x+1] = f.plus(f.times(rows[r][x+1], x), digits%f.order)
				digits /= f.order
			}
		}
	}
	return rows
}
