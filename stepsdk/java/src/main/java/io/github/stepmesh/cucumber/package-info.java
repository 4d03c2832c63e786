/** Drives Cucumber's backends in place of its runner, one step at a time. It does no networking. */
package io.github.stepmesh.cucumber;
