package publish

func TestARunTooLargeToPublishIsRefusedBeforeItRuns(t *testing.T) {
	s := runs.Submission{Run: &recordv1.Run{}, Sources: []*recordv1.Source{{Text: strings.Repeat("a", announcementBytes)}}}
	assert.NoError(t, CheckSize(s))
	s.Run.Launch = &recordv1.Launch{Publish: "https://stepmesh.example"}
	assert.ErrorContains(t, CheckSize(s), "cannot be published")
}
