package main

// systemFaults lie where the simulator does not reach: in the sockets, the
// links between members and the real disk.
func systemFaults() []fault {
	return []fault{
		{"announce a new link before the old one's LinkDown",
			fails{"internal/peer", "TestANewLinkWaitsUntilTheOldOneIsDown", "overlaps the old link"}, []edit{
				{"internal/peer/mesh.go", "<-old.done", ""},
			}},
	}
}
