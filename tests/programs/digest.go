// Spends its time in two levels of inlined functions, within one that has no frame.
package main

func rotate(x uint64) uint64 { return x*x ^ x>>29 }

func scramble(x uint64) uint64 { return rotate(rotate(x) + 1) }

//go:noinline
func digest(rounds int) (x uint64) {
	for i := 0; i < rounds; i++ {
		x += scramble(x + uint64(i))
	}
	return
}

func main() { println(digest(60000000)) }
