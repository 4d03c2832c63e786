// Package acceptance holds Stepmesh's own tests as a user would make them: the built
// command, real teams in their own processes, and real servers. Most are the Gherkin
// in features/, which godog runs.
package acceptance
