package main

const holdFile = "server/internal/replica/hold.go"

// holdFaults are mistakes in keeping clients through an election.
func holdFaults() []fault {
	return []fault{
		{"submit a held write again though it survived", breaks{invariants: "I12"}, []edit{
			{"server/internal/replica/apply.go", "case asker == nil:", "case asker == nil || asker.held && asker.state >= open:"},
		}},
		{"drop a held write that did not survive", breaks{invariants: "I17"}, []edit{
			{holdFile, "r.submit(c, q)", ""},
		}},
		{"fire held watches from the tentative tree", breaks{invariants: "I11"}, []edit{
			{"server/internal/replica/apply.go", "if r.mode == serving && r.failure == nil {",
				"for _, event := range r.outcome.Events {\nif r.tree.Tentative() {\nr.watches.Fire(int64(r.applied), event)\n}\n}\n" +
					"if r.mode == serving && r.failure == nil {"},
		}},
		{"answer pings on a held connection", breaks{invariants: "I11"}, []edit{
			{"server/internal/replica/requests.go", "c.state != open || c.held || len", "c.state != open || c.held && q.Op != wire.OpPing || len"},
		}},
		{"keep a held connection whose session has moved", breaks{invariants: "I12"}, []edit{
			{holdFile, "r.Hangup(older)", ""},
		}},
		{"let a held connection take its session from a newer one", fails{"server/internal/sim", "TestAResumeAfterTheSyncOutranksAHeldConnection", "I12"}, []edit{
			{holdFile, "lease != nil && lease.Owner.Conn == 0", "lease != nil"},
		}},
		{"keep held connections past a leader that logs no resumes", fails{"server/internal/sim", "TestALeaderThatLoggedNoResumesLeavesNoConnectionKept", "I12"}, []edit{
			{holdFile, " || e.PledgedSince > h.epoch+1", ""},
		}},
	}
}
