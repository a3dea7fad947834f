// Keeps Go's collector busy, which works on a stack of its own.
package main

import "time"

var kept [][]*int

func main() {
	for began := time.Now(); time.Since(began) < 200*time.Millisecond; {
		kept = append(kept[len(kept)/500:], make([]*int, 1000))
	}
}
