<doxygenlayout version="1.0">
  <!-- A page starts with its description, since that has the rules which its members share. -->
  <navindex>
    <tab type="mainpage" visible="yes" title=""/>
    <tab type="modules" visible="yes" title="Chapters" intro="The reference has these chapters:"/>
    <tab type="classlist" visible="yes" title="Interfaces and structures" intro="From A to Z:"/>
  </navindex>
  <class>
    <detaileddescription title="Description"/>
    <inheritancegraph visible="$CLASS_GRAPH"/>
    <memberdecl>
      <publicmethods title="Methods"/>
      <publicattributes title="Fields"/>
    </memberdecl>
    <memberdef>
      <functions title="Each method"/>
      <variables title="More about the fields"/>
    </memberdef>
  </class>
  <group>
    <detaileddescription title="Description"/>
    <memberdecl>
      <functions title="Functions"/>
      <classes visible="yes" title="Interfaces and structures"/>
      <enums title="Enumerations"/>
      <typedefs title="Types"/>
      <defines title="Macros"/>
    </memberdecl>
    <memberdef>
      <functions title="Each function"/>
      <enums title="More about the enumerations"/>
      <typedefs title="More about the types"/>
      <defines title="More about the macros"/>
    </memberdef>
  </group>
</doxygenlayout>
