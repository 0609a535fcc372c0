package ecosystem_test

import "testing"

func TestDotnet(t *testing.T) {
	const sdk = `<PackageReference Include="Microsoft.NET.Test.Sdk" />`
	checkDetections(t, []detection{
		{"solution", files{"My App.sln": `"src\A.csproj" "test\B.csproj"`, "src/A.csproj": "", "test/B.csproj": sdk}, summary{
			Name: ".NET", Setup: "dotnet restore 'My App.sln'", Build: "dotnet build 'My App.sln'", Test: "dotnet test 'My App.sln'", Keep: "obj",
		}},
		{"no solution", files{"src/A.csproj": "", "tests/B.csproj": sdk}, summary{
			Name: ".NET", Keep: "obj", Setup: "(cd tests && dotnet restore B.csproj)",
			Build: "(cd tests && dotnet build B.csproj)", Test: "(cd tests && dotnet test B.csproj)",
		}},
	})
}
